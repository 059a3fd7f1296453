"""Masks session keys, so that they can be shown in logs and traces."""

import re

from ...config.channels.base import fingerprint
from ...core.text import storable

# On these platforms the middle of a session key is the start of the bot's token.
_TOKEN_PART = re.compile(r"(slack|discord)__(\S{1,20}?)__")


def masked(text: str) -> str:
    """Puts the id that `channels status` shows in place of the token, in every session key in the text."""
    return _TOKEN_PART.sub(lambda key: f"{key[1]}__{fingerprint(key[2])}__", storable(text))
