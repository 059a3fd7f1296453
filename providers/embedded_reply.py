"""Separates a small model's words from its tool calls, as the text arrives."""

import re
from typing import Any

import orjson
from langchain_core.messages import ToolCallChunk
from langchain_core.messages.tool import tool_call_chunk

from .tool_calls import new_call_id

CALL_OPEN = "<tool_call>"
CALL_CLOSE = "</tool_call>"
CALLED_NAME = re.compile(r'"name"\s*:\s*"([\w-]{1,64})"')


class ReplyReader:
    def __init__(self) -> None:
        self._held = ""

    @property
    def complete(self) -> bool:
        """Whether a call has closed. Anything after it would be a result that the model made up."""
        return self._held.startswith(CALL_OPEN) and CALL_CLOSE in self._held

    def feed(self, piece: str) -> str:
        """Return the text that is now known not to be markup."""
        text = self._held + piece
        cut = text.find(CALL_OPEN)
        if cut < 0:
            last = text.rfind("<")
            cut = last if last >= 0 and CALL_OPEN.startswith(text[last:]) else len(text)
        self._held = text[cut:]
        return text[:cut]

    def finish(self) -> tuple[str, list[ToolCallChunk]]:
        """Return the text still held back, and the calls."""
        if not self._held.startswith(CALL_OPEN):
            return self._held, []
        body = self._held.removeprefix(CALL_OPEN).partition(CALL_CLOSE)[0]
        try:
            parsed = orjson.loads(body)
        except orjson.JSONDecodeError:
            return "", [_malformed(body)]
        calls = parsed if isinstance(parsed, list) else [parsed]
        if not all(map(_is_call, calls)):
            return "", [_malformed(body)]
        return "", [
            _chunk(call["name"], orjson.dumps(call.get("arguments", {})).decode(), index)
            for index, call in enumerate(calls)
        ]


def _is_call(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("arguments", {}), dict)


def _malformed(body: str) -> ToolCallChunk:
    # The markup stays on, or LangChain would repair cut-off JSON and half a file would be written.
    named = CALLED_NAME.search(body)
    return _chunk(named[1] if named else "unknown", CALL_OPEN + body + CALL_CLOSE, 0)


def _chunk(name: str, arguments: str, index: int) -> ToolCallChunk:
    return tool_call_chunk(name=name, args=arguments, id=new_call_id(), index=index)
