"""Reduces a message to text that llama.cpp reads as text."""

import re
from typing import Any

from langchain_core.messages import BaseMessage

IMAGE_NOTE = "(An image is attached. You cannot see images: say so.)"
_CONTROL_TOKEN_START = re.compile(r"<(?=\|\w{1,40}\|>)")


def as_plain_text(message: BaseMessage) -> BaseMessage:
    content = message.content
    plain = _escaped(content) if isinstance(content, str) else [*map(_plain_block, content)]
    return message.model_copy(update={"content": plain})


def _plain_block(block: str | dict[str, Any]) -> str | dict[str, Any]:
    match block:
        case str():
            return _escaped(block)
        case {"type": "text", "text": str(text)}:
            return block | {"text": _escaped(text)}
        case {"type": "image" | "image_url"}:
            return {"type": "text", "text": IMAGE_NOTE}
    return block


def _escaped(text: str) -> str:
    """The server obeys a token such as <|im_end|> anywhere, so a web page could otherwise speak as the user."""
    return _CONTROL_TOKEN_START.sub("<\N{ZERO WIDTH SPACE}", text)
