"""A proxy between an agent and the model, which counts and caps the calls in the same way for every product."""

import json
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
from aiohttp import web

from ..rig import Json

MAX_REPLY_TOKENS = 300


@dataclass
class Meter:
    http: aiohttp.ClientSession
    url: str
    """The model's address, up to and including `/v1`."""
    calls_left: int = 0
    refused: bool = False
    requests: list[Json] = field(default_factory=list)
    usages: list[Json] = field(default_factory=list)
    """What the model's server reported for each call."""

    @asynccontextmanager
    async def listening(self, socket: Path) -> AsyncGenerator[None]:
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._relay)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.UnixSite(runner, socket).start()
            yield
        finally:
            await runner.cleanup()

    async def _relay(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        body.pop("max_completion_tokens", None)
        body["max_tokens"] = MAX_REPLY_TOKENS
        if body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        self.requests.append(body)
        if not self.calls_left:
            self.refused = True
            return web.json_response({"error": {"message": "The benchmark allows no more calls."}}, status=403)
        self.calls_left -= 1
        async with self.http.post(f"{self.url}/chat/completions", json=body) as upstream:
            response = web.StreamResponse(status=upstream.status, headers={"Content-Type": upstream.content_type})
            await response.prepare(request)
            received = b""
            async for chunk in upstream.content.iter_any():
                received += chunk
                with suppress(ConnectionResetError):  # A reply that the agent abandons is still paid for.
                    await response.write(chunk)
            if upstream.ok:
                self.usages.append(_usage_in(received, bool(body.get("stream"))))
        return response


def _usage_in(reply: bytes, streamed: bool) -> Json:
    events = [line[5:] for line in reply.splitlines() if line.startswith(b"data:") and b"{" in line]
    usages = [json.loads(document).get("usage") for document in (events if streamed else [reply])]
    return next(filter(None, reversed(usages)), {})
