"""Reads part of a text file. Every sandbox uses this, so it may use only Python 3.8's standard library."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import IO

_CHUNK_BYTES = 2**16


def excerpt(file: IO[bytes], line: int, column: int, length: int) -> str | None:
    """Returns `length` characters from that position, or None if the file is not text up to there."""
    lines_to_skip, characters_to_skip, found = line - 1, column - 1, ""
    try:
        for chunk in _chunks(file):
            if "\0" in chunk:
                return None
            if (breaks := chunk.count("\n")) < lines_to_skip:
                lines_to_skip -= breaks
                continue
            rest = chunk.split("\n", lines_to_skip)[-1]
            found += rest[characters_to_skip:]
            lines_to_skip, characters_to_skip = 0, max(characters_to_skip - len(rest), 0)
            if len(found) >= length:
                break
    except UnicodeDecodeError:
        return None
    return found[:length]


def _chunks(file: IO[bytes]) -> Iterator[str]:
    """Yields the text with LF line ends and no byte-order mark."""
    decoder, held = codecs.getincrementaldecoder("utf-8-sig")(), ""
    while data := file.read(_CHUNK_BYTES):
        text = held + decoder.decode(data)
        held = "\r" if text.endswith("\r") else ""  # The next chunk may begin with its LF.
        yield text[: len(text) - len(held)].replace("\r\n", "\n")
    yield held + decoder.decode(b"", final=True)
