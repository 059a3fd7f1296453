"""Our own client for OpenAI-compatible endpoints."""

import asyncio
from typing import TYPE_CHECKING

from langchain_core.messages import AIMessage

from ..config.model_plan import Credential, ModelPlan
from .cache_markers import marked, needs_markers
from .endpoint import Emit, Request
from .failures import label
from .quirks import chat_url, fixed_body, request_headers
from .reply import Reply
from .wire import encode, request_fields

if TYPE_CHECKING:
    from .transport import Transport


class DirectEndpoint:
    def __init__(self, credential: Credential, plan: ModelPlan) -> None:
        self.name = label(credential)
        self._credential = credential
        self._url = chat_url(credential)
        self._headers = request_headers(credential)
        self._body = fixed_body(credential, plan)
        self._marks_cache = credential.provider == "openrouter" and needs_markers(credential.model)
        self._transport: Transport | None = None

    async def prepare(self) -> None:
        await self._connected()

    async def complete(self, request: Request, emit: Emit) -> AIMessage:
        transport = await self._connected()
        reply = Reply(self.name, emit)
        fields = request_fields(request, self.name)
        await transport.post(encode(self._body | (marked(fields) if self._marks_cache else fields)), reply)
        return reply.message()

    async def close(self) -> None:
        if self._transport:
            await self._transport.pool.close()

    async def _connected(self) -> "Transport":
        if self._transport is None:
            loaded = await asyncio.to_thread(self._load)
            self._transport = self._transport or loaded  # first calls race, and must share one pool
        return self._transport

    def _load(self) -> "Transport":
        from .transport import Transport

        return Transport(self._credential, self._url, self._headers)
