"""Tells how much longer a request waits for its turn. A subagent has a time limit of its own, so it stops the clock."""

import asyncio

from ...core.events import SubagentStarted, ToolFinished, TurnEvent


class TurnClock:
    def __init__(self) -> None:
        self._now = asyncio.get_running_loop().time
        self._last_event_at = self._now()
        self._spent = 0.0
        self._subagents: dict[str, float] = {}
        """For each call that waits for a subagent, this is when the subagent's time is up."""

    def observe(self, event: TurnEvent) -> None:
        if not self._subagents:
            self._spent += self._now() - self._last_event_at
        self._last_event_at = self._now()
        if isinstance(event, SubagentStarted):
            self._subagents[event.call_id] = self._now() + event.seconds
        elif isinstance(event, ToolFinished):
            self._subagents.pop(event.call_id, None)

    def left_of_silence(self, limit: float) -> float:
        """Returns the seconds that remain of a limit on the time between events."""
        return max([self._last_event_at, *self._subagents.values()]) + limit - self._now()

    def left_of_turn(self, limit: float) -> float:
        """Returns the seconds that remain of a limit on the whole turn."""
        return self.left_of_silence(limit - self._spent)
