"""Gives a call's arguments the types that its tool's schema asks for, where a value can mean only one thing."""

import re
from collections.abc import Mapping
from typing import Any

import orjson
from langchain_core.messages import AIMessage, ToolCall

from ..core.tool import Arguments, Tool

MAX_DEPTH = 32

Schema = dict[str, Any]
_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_LARGEST_EXACT_FLOAT = 2**53


def with_typed_arguments(reply: AIMessage, tools: Mapping[str, Tool]) -> AIMessage:
    """Call it before the reply is stored, so that approval, hooks and the tool all see the same arguments."""
    calls: list[ToolCall] = [
        {**call, "args": typed_for(tools[call["name"]], call["args"])} if call["name"] in tools else call
        for call in reply.tool_calls
    ]
    return reply.model_copy(update={"tool_calls": calls}) if calls else reply


def typed_for(tool: Tool, arguments: Arguments) -> Arguments:
    """A value that is in doubt stays as it is, and the tool refuses it."""
    return _Types(tool.parameters).fitted(arguments, tool.parameters, 0)


class _Types:
    def __init__(self, root: Schema) -> None:
        self._root = root

    def fitted(self, value: Any, schema: Any, depth: int) -> Any:
        allowed = self._allowed(schema)
        if not allowed or depth == MAX_DEPTH:
            return value
        if not _fits(value, allowed):
            value = self._only_meaning(value, allowed, depth)
        match value, allowed.get(_type_of(value)):
            case dict(), [only]:
                return self._fitted_object(value, only, depth)
            case list(), [only] if "prefixItems" not in only:
                return [self.fitted(item, only.get("items"), depth + 1) for item in value]
            case _:
                return value

    def _only_meaning(self, value: Any, allowed: dict[str, list[Schema]], depth: int) -> Any:
        meant = _decoded(value, MAX_DEPTH - depth) if isinstance(value, str) else value
        if isinstance(meant, float) and meant.is_integer() and abs(meant) < _LARGEST_EXACT_FLOAT:
            meant = int(meant) if "integer" in allowed and "number" not in allowed else meant
        if _fits(meant, allowed):
            return meant
        if type(value) is int and "string" in allowed:  # A fraction is in doubt: 3.1 may have been written 3.10.
            return str(value)
        is_list_or_nothing = meant is None or (isinstance(value, str) and value.lstrip()[:1] in ("", "["))
        if len(arrays := allowed.get("array", [])) == 1 and not is_list_or_nothing:
            item = self.fitted(value, items := arrays[0].get("items"), depth + 1)
            if _fits(item, self._allowed(items)):
                return [item]
        return value

    def _fitted_object(self, value: dict[str, Any], schema: Schema, depth: int) -> dict[str, Any]:
        fitted: dict[str, Any] = {}
        for name, item in value.items():
            own = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            is_null = item is None or (isinstance(item, str) and item.strip().lower() in ("null", "none"))
            is_left_out = is_null and name not in schema.get("required", ()) and not _fits(item, self._allowed(own))
            if not is_left_out:
                fitted[name] = self.fitted(item, own, depth + 1)
        return fitted

    def _allowed(self, schema: Any) -> dict[str, list[Schema]]:
        """Returns the schema's alternatives by the name of their type, or nothing if it does not limit the type."""
        allowed: dict[str, list[Schema]] = {}
        waiting: list[Any] = [schema]
        seen: set[int] = set()
        while waiting:
            if not isinstance(node := waiting.pop(), dict):
                return {}
            if id(node) in seen:
                continue
            seen.add(id(node))
            if node.get("nullable"):
                allowed["null"] = [node]
            if names := _named_types(node):
                for name in names:
                    allowed.setdefault(name, []).append(node)
            elif "$ref" in node:
                waiting.append(self._target(node["$ref"]))
            elif len(parts := node.get("allOf", ())) == 1:
                waiting += parts
            else:
                waiting += node.get("anyOf") or node.get("oneOf") or [None]
        return allowed

    def _target(self, reference: str) -> Any:
        found: Any = {"#": self._root}
        for step in reference.split("/"):
            found = found.get(step) if isinstance(found, dict) else None
        return found


def _named_types(schema: Schema) -> set[str]:
    if named := schema.get("type"):
        return {named} if isinstance(named, str) else set(named)
    return set(map(_type_of, [schema["const"]] if "const" in schema else schema.get("enum", ())))


def _type_of(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), "")


def _fits(value: Any, allowed: Mapping[str, Any]) -> bool:
    return not allowed or _type_of(value) in allowed or (type(value) is int and "number" in allowed)


def _decoded(text: str, levels: int) -> Any:
    """Returns the value that the text spells, or else the text. Nesting is limited, since a checkpoint must hold it."""
    bare = text.strip()
    if bare.lower() in _WORDS:
        return _WORDS[bare.lower()]
    if _INTEGER.fullmatch(bare):
        return int(bare)
    try:
        value = orjson.loads(bare)
    except orjson.JSONDecodeError:
        return text
    return value if _nests_within(value, levels) else text


def _nests_within(value: Any, levels: int) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return all(levels > 0 and _nests_within(child, levels - 1) for child in children)
