"""Reads the receiving server's Authentication-Results header (RFC 8601)."""

import re
from collections.abc import Sequence

_PAIR = re.compile(r"(?<!\S)([\w.-]+)(?:/\d+)?=(\S+)")
_PLAIN = re.compile(r"[\w.@+-]")


def vouches_for(headers: Sequence[str], authserv_id: str, sender: str) -> bool:
    """A server adds its header on top, so any other in its name came with the mail."""
    for header in headers:
        server, *results = _without_comments(header.lower()).split(";")
        if server.split()[:1] == [authserv_id.strip().lower()]:
            return _passes([pairs for result in results if (pairs := _PAIR.findall(result))], sender.rpartition("@")[2])
    return False


def _passes(results: list[list[tuple[str, str]]], domain: str) -> bool:
    passed = False
    for (method, outcome), *properties in results:
        about = {name: value.rpartition("@")[2] for name, value in reversed(properties)}
        match method, outcome:
            case "dmarc", "fail":
                return False
            case "dmarc", "pass":
                passed |= _covers(about.get("header.from", ""), domain)
            case "dkim", "pass":
                passed |= _covers(about.get("header.d") or about.get("header.i", ""), domain)
            case "spf", "pass":
                passed |= _covers(about.get("smtp.mailfrom", ""), domain)
    return passed


def _covers(proven: str, domain: str) -> bool:
    """A domain covers its subdomains. A subdomain does not cover its parent, since anyone may rent one."""
    return proven == domain or ("." in proven and domain.endswith(f".{proven}"))


def _without_comments(header: str) -> str:
    """Drop comments, and mask the special characters in quoted strings. Both can repeat what the sender wrote."""
    kept: list[str] = []
    depth, quoted = 0, False
    for token in re.findall(r"\\?.", header):
        if token == '"' and not depth:
            quoted = not quoted
        elif quoted:
            kept.append(token if _PLAIN.fullmatch(token) else "_")
        elif token == "(":
            depth += 1
        elif token == ")" and depth:
            depth -= 1
            kept.append("" if depth else " ")
        elif not depth:
            kept.append(token if len(token) == 1 else "_")
    return "".join(kept)
