"""Sorts a reply's tool calls into those that can run and those that cannot."""

import json
import uuid
from collections.abc import Iterable
from typing import Any

import orjson
from langchain_core.messages import InvalidToolCall, ToolCall

MAX_ARGUMENT_DEPTH = 64
UNNAMED_TOOL = "unnamed_tool"


class ToolCalls:
    def __init__(self) -> None:
        self.valid: list[ToolCall] = []
        self.invalid: list[InvalidToolCall] = []
        self._ids: set[str] = set()

    def add(self, call_id: str | None, name: str | None, arguments: Any) -> str:
        """Add one call, whose arguments are JSON text or a parsed value, and return the id that it got."""
        if not call_id or call_id in self._ids:
            call_id = new_call_id()
        self._ids.add(call_id)
        try:
            if not name:
                raise ValueError("The call names no tool.")
            self.valid.append(ToolCall(type="tool_call", id=call_id, name=name, args=_as_object(arguments)))
        except ValueError as fault:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
            name = name or UNNAMED_TOOL
            self.invalid.append(
                InvalidToolCall(type="invalid_tool_call", id=call_id, name=name, args=text, error=str(fault))
            )
        return call_id


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:24]}"


def _as_object(arguments: Any) -> dict[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = orjson.loads(arguments.strip() or "{}")
        except orjson.JSONDecodeError as fault:
            raise ValueError(f"The arguments are not valid JSON: {fault}.") from None
    if not isinstance(arguments, dict):
        raise ValueError("The arguments must be a JSON object.")
    if is_too_deep(arguments):
        raise ValueError(f"The arguments nest more than {MAX_ARGUMENT_DEPTH} levels deep.")
    return arguments


def is_too_deep(value: Any) -> bool:
    """Return whether the value nests so deeply that a checkpoint might fail to hold it."""
    level = [value]
    for _ in range(MAX_ARGUMENT_DEPTH + 1):
        level = [child for item in level for child in _children(item)]
        if not level:
            return False
    return True


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()
