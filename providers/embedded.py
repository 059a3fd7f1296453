"""A small model that runs in this process, so that a first run needs no key."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from .embedded_engine import MAX_REPLY_TOKENS, Engine
from .embedded_prompt import Prompt, render_prompt
from .embedded_reply import ReplyReader


class EmbeddedChatModel(BaseChatModel):
    """Downloads and loads `model_name` on first use, then answers one request at a time."""

    model_name: str

    _engine: Engine | None = PrivateAttr(default=None)
    _busy: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(self, model_name: str, **fields: Any) -> None:
        super().__init__(**{"model_name": model_name, **fields})

    @property
    def _llm_type(self) -> str:
        return "embedded"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        offered = [] if tool_choice == "none" else tools
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in offered], **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return generate_from_stream(self._reply(render_prompt(messages, kwargs.get("tools", [])), threading.Event()))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return await agenerate_from_stream(self._astream(messages, **kwargs))

    async def _astream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        prompt = render_prompt(messages, kwargs.get("tools", []))
        loop = asyncio.get_running_loop()
        arrived: asyncio.Queue[ChatGenerationChunk | Exception | None] = asyncio.Queue()
        stopped = threading.Event()

        def send(item: ChatGenerationChunk | Exception | None) -> None:
            with suppress(RuntimeError):  # The loop of a cancelled call may be closed by now.
                loop.call_soon_threadsafe(arrived.put_nowait, item)

        def work() -> None:
            try:
                for chunk in self._reply(prompt, stopped):
                    send(chunk)
            except Exception as error:  # noqa: BLE001 - raised again below, on the loop
                send(error)
            else:
                send(None)

        # A daemon, unlike a pool's thread, lets the program exit in the middle of a download.
        threading.Thread(target=work, name="embedded-model", daemon=True).start()
        try:
            while (item := await arrived.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            stopped.set()

    def _reply(self, prompt: Prompt, stopped: threading.Event) -> Iterator[ChatGenerationChunk]:
        reader = ReplyReader()
        written = 0
        with self._busy:
            self._engine = self._engine or Engine(self.model_name)
            tokens = self._engine.encode(prompt)
            for piece in self._engine.generate(tokens, prompt.may_call, stopped):
                written += 1
                if text := reader.feed(piece):
                    yield ChatGenerationChunk(message=AIMessageChunk(content=text))
                if reader.complete:
                    break
        text, calls = reader.finish()
        calls = calls if prompt.may_call else []
        reason = "length" if written == MAX_REPLY_TOKENS else "tool_calls" if calls else "stop"
        last = AIMessageChunk(
            content=text,
            tool_call_chunks=calls,
            usage_metadata={
                "input_tokens": len(tokens),
                "output_tokens": written,
                "total_tokens": len(tokens) + written,
            },
            response_metadata={"model_name": self.model_name, "finish_reason": reason},
            chunk_position="last",
        )
        yield ChatGenerationChunk(message=last)
