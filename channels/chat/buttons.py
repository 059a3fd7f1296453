"""Limits what a button may send in the name of the person who pressed it."""

import re
from typing import TypeGuard

_APPROVAL_ANSWER = re.compile(r"/(approve|deny) [0-9a-f]{8}|/answer [0-9a-f]{8} #[0-9]{1,2}")


def is_button_command(value: object) -> TypeGuard[str]:
    """Accepts only answers to a paused turn, since a client can send any value as a press, unseen by the chat."""
    return isinstance(value, str) and bool(_APPROVAL_ANSWER.fullmatch(value))
