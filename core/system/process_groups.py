"""Signals a child process together with everything that it started."""

import os
from contextlib import suppress


def signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses for a group that holds only zombies.
        os.killpg(group, number)
