"""Estimates how much of the model's window messages take, without a tokenizer."""

from collections.abc import Iterable

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ...core.history import is_answer, notes
from ...core.ports.models import Window

# This is low for English and about right for code and Chinese, so the estimate errs towards compacting early.
BYTES_PER_TOKEN = 3
_FRAME_BYTES = 40
_IMAGE_BYTES = 1500 * BYTES_PER_TOKEN


def request_bytes(window: Window) -> int:
    """Returns the size of the window, less room for the reply."""
    return (window.context_tokens - min(window.reply_tokens, window.context_tokens // 2)) * BYTES_PER_TOKEN


def text_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def size_of(messages: Iterable[BaseMessage]) -> int:
    return sum(map(_message_size, messages))


def spoken_count(messages: Iterable[BaseMessage]) -> int:
    """Counts what `memory_window` limits, which is the user's messages and the answers."""
    return sum(isinstance(message, HumanMessage) or is_answer(message) for message in messages)


def _message_size(message: BaseMessage) -> int:
    size = _FRAME_BYTES + _IMAGE_BYTES * len(notes(message).get("attachments", ()))
    if isinstance(message.content, str):
        size += text_size(message.content)
    else:
        size += sum(_IMAGE_BYTES if _is_image(block) else text_size(str(block)) for block in message.content)
    if isinstance(message, AIMessage) and (message.tool_calls or message.additional_kwargs):
        size += text_size(str(message.tool_calls)) + text_size(str(message.additional_kwargs))
    return size


def _is_image(block: str | dict[str, object]) -> bool:
    return isinstance(block, dict) and block.get("type") in ("image", "image_url")
