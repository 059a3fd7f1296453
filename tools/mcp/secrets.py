"""Removes a server's credentials from error messages and logs."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from ...config.tools import McpServerSettings

_SHORTEST_SECRET = 6


def redact(text: str, settings: McpServerSettings, also: Iterable[str] = ()) -> str:
    url_parts = re.split(r"[/:@?&=#]", settings.url)
    header_words = [word for value in settings.headers.values() for word in (value, *value.split())]
    secrets = {*settings.env.values(), *header_words, *url_parts, *map(unquote, url_parts), *also}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text
