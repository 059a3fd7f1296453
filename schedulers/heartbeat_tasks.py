"""Reads the tasks in a workspace's `HEARTBEAT.md`."""

import re
from pathlib import Path

from ..workspace.documents import Documents, Problem, as_saved

TASK_FILE = "HEARTBEAT.md"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_NO_TASK = re.compile(r"(#|<!--|[-*+]\s+\[[xX]\](\s|$)).*|[-*+](\s+\[ ?\])?|[-*_]{3,}|")


def read_tasks(workspace: Path) -> str | Problem:
    """Returns the file without its comments, or "" if it is missing or holds no task. Does blocking file I/O."""
    name = as_saved(workspace, TASK_FILE)
    return Documents(workspace, lambda path, text: _tasks_in(text)).load([name]).get(name, "")


def _tasks_in(text: str) -> str:
    # A comment that is never closed hides only its own line.
    closed, end, rest = text.rpartition("-->")
    text = _COMMENT.sub("", closed + end) + rest
    return "" if all(_NO_TASK.fullmatch(line.strip()) for line in text.splitlines()) else text.strip()
