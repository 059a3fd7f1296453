"""Keeps a long result out of the prompt without losing any of it."""

import hashlib
import logging

from ..core.errors import SandboxError
from ..core.ports.sandbox import Sandbox

RESULT_LIMIT = 8000

log = logging.getLogger(__name__)


async def shorten(text: str, sandbox: Sandbox, limit: int = RESULT_LIMIT, *, save: bool = True) -> str:
    """Saves a text of over `limit` characters, and returns its start, where to find the rest, and its end."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[len(text) - limit // 4 :]
    data = text.encode(errors="replace")
    # The name comes from the content, so a text always shortens alike and reading a saved file makes no second copy.
    path = f".tool-results/{hashlib.sha256(data).hexdigest()[:16]}.txt"
    advice = "The full text is not saved; ask for less at a time"
    try:
        if save:
            await sandbox.write(path, data)
            advice = f"Full text: {path} (read_file with {position_after(head)})"
    except SandboxError as error:
        log.warning("A long tool result could not be saved: %s", error)
    return f"{head}\n[{len(text) - len(head) - len(tail)} characters left out. {advice}]\n{tail}"


def position_after(text: str, line: int = 1, column: int = 1) -> str:
    """Returns the `read_file` arguments that continue after `text`, which began at the given line and column."""
    breaks = text.count("\n")
    column = len(text) - text.rfind("\n") if breaks else column + len(text)
    return f"offset={line + breaks}" + (f", column={column}" if column > 1 else "")
