"""What a button may say in its presser's name."""

import re
from typing import TypeGuard

_VERDICT = re.compile(r"/(approve|deny) [0-9a-f]{8}")


def is_button_command(value: object) -> TypeGuard[str]:
    """A client can send any value as a press, and the chat does not see it."""
    return isinstance(value, str) and bool(_VERDICT.fullmatch(value))
