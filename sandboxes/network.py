"""Domain lists, as srt means them."""

from collections.abc import Iterable


def allows(host: str, allowed: Iterable[str], denied: Iterable[str]) -> bool:
    """Deny wins, and an empty `allowed` allows nothing. `*.example.com` fits its subdomains, but not itself."""
    name = _plain(host)
    return _fits(name, allowed) and not _fits(name, denied)


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(
        pattern in ("*", name) or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in map(_plain, patterns)
    )


def _plain(name: str) -> str:
    return name.lower().rstrip(".").strip("[]")
