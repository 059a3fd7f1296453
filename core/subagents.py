"""What a subagent may do, and how many may run."""

from dataclasses import replace

from .errors import ToolFailure
from .messages import Origin

SUBAGENT_TOOLS = frozenset({"read_file", "write_file", "edit_file", "list_dir", "exec", "web_search", "web_fetch"})


def narrowed(parent: Origin) -> Origin:
    """The parent's own limits still hold, so a subagent never has a tool that its parent lacked."""
    return replace(parent, only_tools=frozenset(filter(parent.may_use, SUBAGENT_TOOLS)))


class RunningSubagents:
    """The subagents running in this process, waiting and background ones together."""

    def __init__(self, limit: int = 8) -> None:
        self._limit = limit
        self._running: set[str] = set()

    def enter(self, name: str) -> None:
        if len(self._running) >= self._limit:
            raise ToolFailure(f"{self._limit} subagents are running, which is the limit. Do it yourself, or wait.")
        self._running.add(name)

    def leave(self, name: str) -> None:
        self._running.discard(name)
