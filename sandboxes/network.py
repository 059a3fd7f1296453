"""Matches a host against lists of allowed and denied domains, by the same rules as srt."""

import re
from collections.abc import Iterable

_PORT = re.compile(r"^(\[.*\]|[^:]*):\d+$")


def allows(host: str, allowed: Iterable[str], denied: Iterable[str]) -> bool:
    """A denial wins, and an empty `allowed` allows nothing. `*.example.com` matches only subdomains."""
    name = _plain(host)
    # We are not told the port, so an entry that names one denies the whole host and allows none of it.
    return _fits(name, allowed) and not _fits(name, (_PORT.sub(r"\1", entry) for entry in denied))


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(
        pattern in ("*", name) or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in map(_plain, patterns)
    )


def _plain(name: str) -> str:
    return name.lower().rstrip(".").strip("[]")
