"""Matches a host against lists of allowed and denied domains, by the same rules as srt."""

import re
from collections.abc import Iterable

_PORT = re.compile(r"^(\[.*\]|[^:]*):\d+$")


def allows(host: str, allowed: Iterable[str], denied: Iterable[str]) -> bool:
    """A denial wins, and an empty `allowed` allows nothing. `*.example.com` matches only subdomains."""
    name = _plain(host)
    # We are not told the port, so an entry that names one denies the whole host and allows none of it.
    return _fits(name, allowed) and not _fits(name, map(host_of, denied))


def host_of(entry: str) -> str:
    """Returns a list's entry without its port, in lower case."""
    return _plain(_PORT.sub(r"\1", entry.strip()))


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(
        pattern in ("*", name) or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in map(_plain, patterns)
    )


def _plain(name: str) -> str:
    return name.strip().lower().rstrip(".").strip("[]")
