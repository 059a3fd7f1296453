"""Finds out which words are a person's own, as opposed to those of a page, a file or another sender."""

import re
import unicodedata
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

from ...core.history import notes
from ...core.messages import Origin

# Thai, Japanese and Chinese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def is_said_by(message: BaseMessage, origin: Origin) -> bool:
    """A scheduled prompt and a subagent's result carry the sender's id too, but a model wrote them."""
    facts = notes(message)
    is_typed = isinstance(message, HumanMessage) and facts.get("cause", "user") == "user"
    return is_typed and facts.get("sender_id") == origin.sender_id


def own_words(messages: Sequence[BaseMessage], origin: Origin) -> set[str]:
    return {word for message in messages if is_said_by(message, origin) for word in words_of(message.text)}
