"""Turns a request in the chat-completions format into one for the Responses API."""

from collections.abc import Iterator

from ..endpoint import Json
from ..wire.rendering import RESPONSE_ITEMS


def responses_parameters(chat: Json) -> Json:
    """Nothing is stored at the provider, so its reasoning comes back encrypted and travels with the history."""
    parameters = {key: value for key, value in chat.items() if key != "stream_options"}
    limit = parameters.pop("max_completion_tokens", None) or parameters.pop("max_tokens", None)
    parameters["max_output_tokens"] = limit
    if effort := parameters.pop("reasoning_effort", None):
        parameters["reasoning"] = {"effort": effort, "summary": "auto"}
        parameters["include"] = ["reasoning.encrypted_content"]
    return parameters | {"store": False}


def responses_history(messages: list[Json], tools: list[Json]) -> Json:
    fields: Json = {"input": [item for message in messages for item in _items(message)]}
    if tools:
        # This API makes a tool strict by default, which forbids optional parameters.
        fields["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in tools]
    return fields


def _items(message: Json) -> Iterator[Json]:
    content = message["content"]
    if message["role"] == "assistant":
        yield from _assistant_items(message)
        return
    parts = content if isinstance(content, str) else [*map(_part, content)]
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": parts}
    else:
        yield {"role": message["role"], "content": parts}


def _part(block: Json) -> Json:
    match block:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
        case {"type": "file", "file": file}:
            return {"type": "input_file", **file}
        case _:
            return block


def _assistant_items(message: Json) -> Iterator[Json]:
    """Yield the items as the model wrote them if the stored outline still fits the message, or else plain ones."""
    text, outline = message["content"] or "", message.get(RESPONSE_ITEMS, [])
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", ())
    ]
    outlined_calls = sum(item["type"] == "function_call" for item in outline)
    if sum(item.get("chars", 0) for item in outline) != len(text) or outlined_calls != len(calls):
        yield from [{"role": "assistant", "content": text}] if text else ()
        yield from calls
        return
    for item in outline:
        if item["type"] == "function_call":
            yield item | calls.pop(0)
        elif item["type"] == "message":
            own, text = text[: item["chars"]], text[item["chars"] :]
            kept = {key: value for key, value in item.items() if key != "chars"}
            yield kept | {"role": "assistant", "content": [{"type": "output_text", "text": own, "annotations": []}]}
        else:
            yield item
