"""Limits how many subagents run at once."""

from .errors import ToolFailure


class RunningSubagents:
    """Counts this process's subagents, both those that a turn waits for and those in the background."""

    def __init__(self, limit: int = 8) -> None:
        self._limit = limit
        self._running: set[str] = set()

    def enter(self, name: str) -> None:
        if len(self._running) >= self._limit:
            raise ToolFailure(f"{self._limit} subagents are running, which is the limit. Do it yourself, or wait.")
        self._running.add(name)

    def leave(self, name: str) -> None:
        self._running.discard(name)
