"""Removes a server's credentials from error messages and logs."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from ...config.tools import McpServerSettings
from ...core.text import without_secrets


def redact(text: str, settings: McpServerSettings, also: Iterable[str] = ()) -> str:
    url_parts = re.split(r"[/:@?&=#]", settings.url)
    header_words = [word for value in settings.headers.values() for word in (value, *value.split())]
    also = (*also, settings.oauth.client_secret.get_secret_value())
    return without_secrets(text, {*settings.env.values(), *header_words, *url_parts, *map(unquote, url_parts), *also})
