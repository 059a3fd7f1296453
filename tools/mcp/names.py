"""Gives a server's tools the names by which the model calls them."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence

from ...config.section import snake_case

MAX_NAME_LENGTH = 64
_SERVER_PART = 20
_DIGEST_LENGTH = 8
_ILLEGAL = re.compile(r"[^A-Za-z0-9_-]")


def exposed_names(tools: Sequence[tuple[str, str]]) -> list[str]:
    """Return a valid, unique name for each (server, tool) pair. The names do not depend on the pairs' order."""
    plain = [f"mcp_{server}_{tool}" for server, tool in tools]
    uses = Counter(plain)
    return [
        name if uses[name] == 1 and len(name) <= MAX_NAME_LENGTH and not _ILLEGAL.search(name) else _with_digest(*pair)
        for name, pair in zip(plain, tools, strict=True)
    ]


def prefixes(server: str) -> tuple[str, str]:
    """Every name of the server's tools starts with one of these."""
    return f"mcp_{server}_", f"mcp_{_ILLEGAL.sub('_', server)[:_SERVER_PART]}_"


def spellings(server: str, tool: str) -> set[str]:
    """Return the names, besides its exposed one, by which `enabled_tools` may refer to a tool."""
    letter_by_letter = re.sub(r"(?<!^)(?=[A-Z])", "_", server).lower()
    return {tool, *(f"mcp_{name}_{tool}" for name in (server, snake_case(server), letter_by_letter))}


def _with_digest(server: str, tool: str) -> str:
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:_DIGEST_LENGTH]
    readable = prefixes(server)[1] + _ILLEGAL.sub("_", tool)
    return f"{readable[: MAX_NAME_LENGTH - _DIGEST_LENGTH - 1]}_{digest}"
