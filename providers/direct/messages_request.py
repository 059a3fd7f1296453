"""Turns a history in the chat-completions format into one for Anthropic's Messages API."""

from collections.abc import Container, Iterator
from itertools import chain, repeat

from ..endpoint import Json
from ..wire.cache_markers import MARKER
from ..wire.encoding import decode

THINKING_BLOCKS = "thinking_blocks"
"""A reply keeps its thinking under the name that LiteLLM uses, so each client can replay what the other stored."""
THINKING_PLACES = "thinking_places"
"""For each thinking block, this holds how many characters and tool calls came before it, unless all came after."""

_EMPTY = {"type": "text", "text": "(This message is empty.)"}
_PLACEHOLDER_TOOL = {"name": "no_tool", "description": "No tool is available.", "input_schema": {"type": "object"}}
_REFUSED_ATOP_SCHEMA = ("oneOf", "anyOf", "allOf")


def messages_history(messages: list[Json], tools: list[Json], cached: Container[int]) -> Json:
    """The messages whose indexes are in `cached` end with a cache marker."""
    system, turns = list[Json](), list[Json]()
    for index, message in enumerate(messages):
        role = "assistant" if message["role"] == "assistant" else "user"
        if not (blocks := _blocks(message)):
            continue
        if index in cached:
            blocks[-1] = blocks[-1] | MARKER
        if message["role"] == "system" and not turns:
            system += blocks
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    fields: Json = {"system": system, "messages": turns} if system else {"messages": turns}
    if tools:
        fields["tools"] = [_tool(tool["function"]) for tool in tools]
    elif any("tool_calls" in message for message in messages):  # Some servers refuse calls in a request without tools.
        fields |= {"tools": [_PLACEHOLDER_TOOL], "tool_choice": {"type": "none"}}
    return fields


def _tool(function: Json) -> Json:
    """The type is optional, but thinking that was signed through LiteLLM is bound to tools that state it."""
    schema = {key: value for key, value in function.get("parameters", {}).items() if key not in _REFUSED_ATOP_SCHEMA}
    described = {"description": function["description"]} if function.get("description") else {}
    schema |= {"type": "object", "properties": schema.get("properties", {})}
    return {"type": "custom", "name": function["name"], **described, "input_schema": schema}


def _blocks(message: Json) -> list[Json]:
    if message["role"] == "assistant":
        return _assistant_blocks(message)
    parts = _parts(message["content"])
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"]} | ({"content": parts} if parts else {})]
    return parts or ([_EMPTY] if message["role"] == "user" else [])


def _parts(content: str | list[Json]) -> list[Json]:
    """The API refuses a text block that is blank."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [_part(block) for block in blocks if block.get("type") != "text" or block["text"].strip()]


def _part(block: Json) -> Json:
    match block:
        case {"type": "text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} | str(url)}:
            return {"type": "image", "source": _source(url)}
        case {"type": "file", "file": {"file_data": url} | {"file_id": url}}:
            return {"type": "document", "source": _source(url)}
        case _:
            return block


def _source(url: str) -> Json:
    if not url.startswith("data:"):
        return {"type": "url", "url": url} if "://" in url else {"type": "file", "file_id": url}
    header, _, data = url.partition(",")
    return {"type": "base64", "media_type": header.removeprefix("data:").partition(";")[0], "data": data}


def _assistant_blocks(message: Json) -> list[Json]:
    """Return the blocks in the order in which the model wrote them, since a signature covers what came before it."""
    text, calls = message["content"] or "", [*map(_tool_use, message.get("tool_calls", ()))]
    blocks, chars, made = list[Json](), 0, 0
    for thinking, (chars_before, calls_before) in _signed_thinking(message):
        if not text[chars_before:].strip() and not calls[calls_before:]:  # A message may not end with thinking.
            break
        blocks += [*_parts(text[chars:chars_before]), *calls[made:calls_before], thinking]
        chars, made = chars_before, calls_before
    return [*blocks, *_parts(text[chars:]), *calls[made:]]


def _signed_thinking(message: Json) -> Iterator[tuple[Json, list[int]]]:
    places = chain(message.get(THINKING_PLACES, ()), repeat([0, 0]))
    for block, place in zip(message.get(THINKING_BLOCKS, ()), places, strict=False):
        if block.get("data"):
            yield {"type": "redacted_thinking", "data": block["data"]}, place
        elif block.get("signature"):
            yield {"type": "thinking", "thinking": block.get("thinking", ""), "signature": block["signature"]}, place


def _tool_use(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    return {"type": "tool_use", "id": call["id"], "name": name, "input": decode(arguments.encode())}
