"""Shows an endpoint to LangChain as a chat model."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, SkipValidation

from ...core.events import ContentDelta, Delta, ReasoningDelta, ignore
from ..endpoint import Endpoint, Json, Request
from ..wire.encoding import encode


class EndpointChatModel(BaseChatModel):
    model_name: str
    endpoint: SkipValidation[Any] = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, endpoint: Endpoint) -> "EndpointChatModel":
        return cls(model_name=endpoint.name, endpoint=endpoint)

    @property
    def _llm_type(self) -> str:
        return "vikinggraph"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: str | Json | None = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        if tool_choice == "any":
            tool_choice = "required"
        elif isinstance(tool_choice, str) and tool_choice not in ("auto", "none", "required"):
            tool_choice = {"type": "function", "function": {"name": tool_choice}}
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice, **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        with ThreadPoolExecutor(1) as thread:  # the caller's thread may run a loop already, as in a notebook
            return thread.submit(asyncio.run, self._agenerate(messages, stop, **kwargs)).result()

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        reply = await self.endpoint.complete(_request(messages, stop, kwargs), ignore)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    async def _astream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        deltas: asyncio.Queue[Delta | None] = asyncio.Queue()
        call = asyncio.create_task(self.endpoint.complete(_request(messages, stop, kwargs), deltas.put_nowait))
        call.add_done_callback(lambda _: deltas.put_nowait(None))
        try:
            while delta := await deltas.get():
                if isinstance(delta, ContentDelta):
                    yield ChatGenerationChunk(message=AIMessageChunk(content=delta.text))
                elif isinstance(delta, ReasoningDelta):
                    thought = {"reasoning_content": delta.text}
                    yield ChatGenerationChunk(message=AIMessageChunk(content="", additional_kwargs=thought))
            yield ChatGenerationChunk(message=_last_chunk(await call))
        finally:
            call.cancel()
            await asyncio.gather(call, return_exceptions=True)


def _request(messages: list[BaseMessage], stop: list[str] | None, kwargs: Json) -> Request:
    given = {"stop": stop, **kwargs}
    options = {
        name: value
        for name, value in given.items()
        if value is not None and name not in ("tools", "stream") and not name.startswith("ls_")
    }
    return Request(messages, kwargs.get("tools") or (), options)


def _last_chunk(reply: AIMessage) -> AIMessageChunk:
    """All but the text. Calls come whole, since LangChain would mend half a call into one that can run."""
    calls = [(call["id"], call["name"], encode(call["args"]).decode()) for call in reply.tool_calls]
    calls += [(call.get("id"), call.get("name"), call.get("args")) for call in reply.invalid_tool_calls]
    return AIMessageChunk(
        content="",
        tool_call_chunks=[
            tool_call_chunk(index=index, id=call_id, name=name, args=arguments)
            for index, (call_id, name, arguments) in enumerate(calls)
        ],
        additional_kwargs={key: value for key, value in reply.additional_kwargs.items() if key != "reasoning_content"},
        response_metadata=reply.response_metadata,
        usage_metadata=reply.usage_metadata,
        chunk_position="last",
    )
