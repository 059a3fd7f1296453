"""Cuts Markdown into parts that each fit a message. A code block that is cut is closed and opened again."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from .markup import PARSER

_JOINER = "\u200d"
_FENCE_CHARS = 40


@dataclass(frozen=True, slots=True)
class _Fence:
    start: int
    body: int
    end: int
    opening: str
    closing: str


def split(markdown: str, longest: int, fits: Callable[[str], bool]) -> Iterator[str]:
    """No part has over `longest` characters, and each `fits`, which may count them in its own way."""
    text = markdown.replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    fences = _fences(text)
    starts = [fence.start for fence in fences]

    def fence_at(position: int) -> _Fence | None:
        index = bisect_right(starts, position - 1) - 1
        return fences[index] if index >= 0 and position < fences[index].end else None

    start = 0
    while start < len(text):
        room = longest
        while True:
            end = _cut(text, start, start + room)
            if (fence := fence_at(end)) and end <= fence.body and fence.start > start:
                end, fence = fence.start, None
            reopened = fence_at(start)
            part = (reopened.opening if reopened else "") + text[start:end].removesuffix("\n")
            part += fence.closing if fence else ""
            if room == 1 or (len(part) <= longest and fits(part)):
                break
            room = max(room * 9 // 10, 1)
        if part.strip():
            yield part
        start = end


def _fences(text: str) -> list[_Fence]:
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    return [
        _Fence(
            line_starts[token.map[0]],
            line_starts[token.map[0] + 1],
            line_starts[token.map[1]] - 1,
            f"{token.markup}{token.info}"[:_FENCE_CHARS] + "\n",
            f"\n{token.markup[:_FENCE_CHARS]}",
        )
        for token in PARSER.parse(text)
        if token.type == "fence" and token.map
    ]


def _cut(text: str, start: int, limit: int) -> int:
    """After the last paragraph, line or word in the second half; else between two characters that stand alone."""
    if limit >= len(text):
        return len(text)
    middle = (start + limit) // 2
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, middle, limit)) >= 0:
            return found + len(gap)
    return next((end for end in range(limit, middle, -1) if not _clings(text, end)), limit)


def _clings(text: str, position: int) -> bool:
    """An accent, a skin tone, a joined emoji or the second letter of a flag."""
    char = text[position]
    if _JOINER in (char, text[position - 1]) or unicodedata.category(char) in ("Mn", "Mc", "Me", "Sk"):
        return True
    first = position
    while first and _is_flag_letter(char) and _is_flag_letter(text[first - 1]):
        first -= 1
    return (position - first) % 2 == 1


def _is_flag_letter(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"
