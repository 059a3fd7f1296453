"""The HTTP client under the SDK's transports. It bounds messages and reports the failures that the SDK swallows."""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx

from ...core.system.httpx_transports import ProxyTransport
from .connection import MAX_MESSAGE_BYTES, TOO_LARGE, UNDELIVERED, McpConnection

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 1


class WatchedClient(httpx.AsyncClient):
    """Creating one loads certificates, so do it in a thread."""

    def __init__(self, headers: dict[str, str], connection: McpConnection, *, sse: bool) -> None:
        # Answers come uncompressed, so that the size limit holds. Reads need no timeout, since each call has one.
        super().__init__(
            headers=headers, timeout=httpx.Timeout(_CONNECT_SECONDS, read=None), transport=ProxyTransport()
        )
        self.headers["accept-encoding"] = "identity"
        self._connection, self._sse = connection, sse

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx.Timeout(_CLOSE_SECONDS).as_dict()
        posting = request.method == "POST"
        in_session = posting and "mcp-session-id" in request.headers
        try:
            response = await super().send(request, **options)
        except httpx.TransportError as error:
            if in_session and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                return _undelivered(request, "it cannot be reached")
            if posting or self._sse:
                self._connection.lose(f"the connection failed with {type(error).__name__}")
            raise
        # The protocol says 404 for a session that is gone; many servers say 400.
        if in_session and response.status_code in (400, 404):
            await response.aclose()
            return _undelivered(request, f"it refused the session with HTTP {response.status_code}")
        if response.is_error and (posting or self._sse):
            self._connection.lose(f"it answered HTTP {response.status_code}")
        is_sse_stream = self._sse and not posting and response.is_success
        response.stream = _WatchedBody(response, self._connection, is_sse_stream=is_sse_stream, answer=posting)
        return response


def _undelivered(request: httpx.Request, reason: str) -> httpx.Response:
    error = {"code": UNDELIVERED, "message": reason}
    answer = {"jsonrpc": "2.0", "id": json.loads(request.content).get("id"), "error": error}
    return httpx.Response(200, json=answer, request=request)


class _WatchedBody(httpx.AsyncByteStream):
    def __init__(
        self, response: httpx.Response, connection: McpConnection, *, is_sse_stream: bool, answer: bool
    ) -> None:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        self._body, self._connection, self._is_sse_stream, self._answer = (
            response.stream,
            connection,
            is_sse_stream,
            answer,
        )
        self._events = response.headers.get("content-type", "").startswith("text/event-stream")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._body:
                size = 0 if self._events and (b"\n\n" in chunk or b"\r\n\r\n" in chunk) else size + len(chunk)
                if size > MAX_MESSAGE_BYTES:
                    self._connection.lose(TOO_LARGE)
                    raise httpx.ReadError(TOO_LARGE)
                yield chunk
        except httpx.TransportError:
            if self._answer or self._is_sse_stream:
                self._connection.lose("the connection broke")
            raise
        if self._is_sse_stream:
            self._connection.lose("it closed the connection")

    async def aclose(self) -> None:
        await self._body.aclose()
