"""Sends requests to Anthropic and to OpenAI-compatible servers, without LiteLLM."""

import asyncio
from typing import TYPE_CHECKING

from langchain_core.messages import AIMessage

from ...config.model_plan import Credential, ModelPlan
from ..endpoint import Emit, Json
from ..profiles.profile import Profile
from ..vendor_endpoint import VendorEndpoint
from ..wire.cache_markers import cached_ends, marked
from ..wire.encoding import encode
from ..wire.reply import Reply
from .addresses import deployment_in, model_name, request_headers, request_url
from .messages_reply import MessagesReply
from .messages_request import messages_history
from .messages_settings import messages_parameters
from .responses_reply import ResponsesReply
from .responses_request import responses_history

if TYPE_CHECKING:
    from .transport import Transport


class DirectEndpoint(VendorEndpoint):
    def __init__(self, credential: Credential, plan: ModelPlan) -> None:
        super().__init__(credential, plan)
        self._first_url = request_url(credential, self._profile)
        self._headers = request_headers(credential, self._profile)
        self._transport: Transport | None = None

    async def prepare(self) -> None:
        if self._transport is None:
            loaded = await asyncio.to_thread(self._load)
            self._transport = self._transport or loaded  # First calls race, and must share one pool.

    async def close(self) -> None:
        if self._transport:
            await self._transport.pool.close()

    async def _send(
        self, profile: Profile, parameters: Json, messages: list[Json], tools: list[Json], emit: Emit
    ) -> AIMessage:
        assert self._transport
        model = model_name(self._credential, profile)
        if profile.api == "responses":
            model = deployment_in(self._credential) or model
            reply, history = ResponsesReply(self.name, emit), responses_history(messages, tools)
        elif profile.api == "messages":
            reply, parameters = MessagesReply(self.name, emit), messages_parameters(parameters, messages, profile)
            history = messages_history(messages, tools, cached_ends(messages) if profile.needs_cache_markers else ())
        else:
            reply = Reply(self.name, emit)
            history = {"messages": marked(messages) if profile.needs_cache_markers else messages}
            history |= {"tools": tools} if tools else {}
        body = encode({"model": model, "stream": True} | parameters | history)
        await self._transport.post(request_url(self._credential, profile), body, reply)
        return reply.message()

    def _load(self) -> "Transport":
        from .transport import Transport

        return Transport(self._credential, self._first_url, self._headers)
