"""JSON in and out, and a request in the chat-completions format, which the direct client and LiteLLM both take."""

import json
from typing import Any

import orjson
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, ToolMessage
from langchain_core.messages.content import is_data_content_block

from .endpoint import Json, Request
from .tool_calls import UNNAMED_TOOL
from .vendor_fields import VENDOR


def request_fields(request: Request, issuer: str) -> Json:
    fields: Json = {"messages": [_message(message, issuer) for message in request.messages], **request.options}
    if request.tools:
        fields["tools"] = list(request.tools)
    return fields


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # lone surrogates or huge integers, which only the slower encoder takes
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decode(raw: bytes) -> Any:
    """None if it is not JSON. Text in it may hold surrogates."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:  # half a character or -Infinity, which only the slower decoder takes
        try:
            return json.loads(raw.decode("utf-8-sig", "replace"), parse_int=_bounded)
        except (ValueError, RecursionError):
            return None


def _bounded(digits: str) -> int | float:
    """As orjson reads it: a checkpoint holds no longer integer."""
    return number if -(2**63) <= (number := int(digits)) < 2**64 else float(digits)


def _message(message: BaseMessage, issuer: str) -> Json:
    kind = message.type
    if kind == "human" or kind == "system":
        return {"role": "user" if kind == "human" else kind, "content": _content(message)}
    if isinstance(message, AIMessage):
        return _assistant(message, issuer)
    if isinstance(message, ToolMessage):
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": _content(message)}
    return {"role": message.role if isinstance(message, ChatMessage) else "user", "content": _content(message)}


def _content(message: BaseMessage) -> str | list[Json]:
    content = message.content
    return content if isinstance(content, str) else [_block(block) for block in content]


def _block(block: str | Json) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    if is_data_content_block(block):  # LangChain's own form of an image or file, as Studio sends it
        from langchain_core.messages import convert_to_openai_data_block

        return convert_to_openai_data_block(block)
    return block


def _assistant(message: AIMessage, issuer: str) -> Json:
    vendor = message.additional_kwargs.get(VENDOR) or {}
    if vendor.get("issuer") != issuer:  # another model would reject these fields and signatures
        vendor = {}
    text = message.content if isinstance(message.content, str) else str(message.text)
    wire: Json = {**vendor.get("message", {}), "role": "assistant", "content": text}
    if name := vendor.get("reasoning_field"):
        wire[name] = message.additional_kwargs.get("reasoning_content", "")
    calls = [(call["id"], call["name"], encode(call["args"]).decode()) for call in message.tool_calls]
    calls += [(call.get("id"), call.get("name"), "{}") for call in message.invalid_tool_calls]
    if calls:
        attached = vendor.get("calls", {})
        wire["content"] = text or None
        wire["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": name or UNNAMED_TOOL, "arguments": arguments}}
            | attached.get(call_id, {})
            for call_id, name, arguments in calls
        ]
    return wire
