"""A session key names one conversation, and can be encoded as a file name."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

_SEPARATOR = "__"
_RESERVED = frozenset('<>:"/\\|?*%')
_DEVICES = frozenset({"CON", "PRN", "AUX", "NUL", *(f"{port}{n}" for port in ("COM", "LPT") for n in range(1, 10))})
_STEM_BYTES = 163


@dataclass(frozen=True, slots=True)
class SessionKey:
    type: str
    channel_id: str
    chat_id: str

    @classmethod
    def parse(cls, name: str) -> Self:
        parts = name.split(_SEPARATOR, 2)
        if len(parts) != 3:
            raise ValueError("a session key has the form <type>__<channel_id>__<chat_id>")
        return cls(*parts)

    def safe_name(self) -> str:
        """Returns the logical name, which is also the graph's thread id. VikingBot's hooks know it by this method."""
        return _SEPARATOR.join((self.type, self.channel_id, self.chat_id))

    def channel_key(self) -> str:
        return _SEPARATOR.join((self.type, self.channel_id))

    @property
    def is_on_a_platform(self) -> bool:
        """Is true if replies can be pushed to the chat. The terminal and HTTP callers read theirs from the session."""
        return self.type not in ("cli", "bot_api", "graph")

    def __str__(self) -> str:
        return self.safe_name()


@lru_cache(maxsize=512)
def portable_name(name: str) -> str:
    """Encodes any text as a file name that is legal and distinct on every system, as VikingBot does."""
    pieces = [_escape(char) if _is_unsafe(char) else char for char in name]
    if name.endswith((".", " ")):
        pieces[-1] = _escape(name[-1])
    if name.partition(".")[0].upper() in _DEVICES:
        pieces[0] = _escape(name[0])
    stem, room = "", _STEM_BYTES
    for piece in pieces:
        room -= len(piece.encode())
        if room < 0:
            stem = stem.rstrip(" .")
            break
        stem += piece
    return f"{stem}~{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:16]}"


def _is_unsafe(char: str) -> bool:
    return char in _RESERVED or char < " " or char == "\x7f" or "\ud800" <= char <= "\udfff"


def _escape(char: str) -> str:
    return "".join(f"%{byte:02X}" for byte in char.encode(errors="surrogatepass"))
