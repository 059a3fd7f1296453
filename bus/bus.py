"""The one way in. A message is stored, then answered in its session's order, while sessions run side by side."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..core.errors import BadInput, NothingToSteer, ShuttingDown
from ..core.events import Listener, TurnEnded, TurnEvent, ignore
from ..core.messages import Inbound, Outbound, new_id
from ..core.session_key import SessionKey
from ..core.text import storable
from ..core.tool import MemoryIdentity
from ..storage.queues.inbox import Entry
from . import approvals
from .commands import AT_ONCE, HELP, command_in
from .queue.session_queue import Desk, IfBusy, SessionQueue
from .runner import Rules, Server
from .submission import Submission
from .turn import TurnDependencies

log = logging.getLogger(__name__)
MESSAGE_CHARS = 1_000_000
Observer = Callable[[Inbound, TurnEvent], None]


class Bus:
    def __init__(self, deps: TurnDependencies, rules: Rules, line: Callable[[Desk, Server], SessionQueue]) -> None:
        self.observers: list[Observer] = []
        """Each is told the events of every turn, wherever it runs. Of a heartbeat or a subagent, only its end."""
        self.line = line(self, Server(deps, rules))
        self._deps, self._store, self._rules = deps, deps.store, rules
        self._closing = False

    async def submit(
        self,
        message: Inbound,
        *,
        if_busy: IfBusy = "wait",
        listener: Listener = ignore,
        openviking: MemoryIdentity | None = None,
    ) -> Submission:
        """Store the message and return. One whose id was seen before ends at once with no text.

        Raises `BadInput`, `SessionBusy`, `Overloaded` or `StorageError`, and then has acknowledged nothing.
        """
        if len(message.text) > MESSAGE_CHARS:
            raise BadInput(f"The message has {len(message.text):,} characters; the limit is {MESSAGE_CHARS:,}.")
        message = replace(message, text=storable(message.text))
        command, outcome = command_in(message), message
        if command in AT_ONCE:
            outcome = await self._obey_at_once(command, message)
        elif approvals.is_typed_verdict(message):
            pending = await self._store.approvals.of_session(message.origin.key)
            outcome = approvals.bind(message, pending, self._rules.may_answer)
        if isinstance(outcome, str):
            return await self._answer_at_once(self.submission(Entry.unstored(new_id(), message), listener), outcome)
        if self._closing and not outcome.verdict:
            raise ShuttingDown("The agent is shutting down. Try again shortly.")
        if outcome.verdict or (if_busy == "steer" and (command or not message.need_reply)):
            if_busy = "wait"
        submission = self.submission(Entry.unstored(new_id(), outcome), listener)
        submission.openviking = openviking
        await self.line.join(submission, if_busy)
        return submission

    async def steer(self, message: Inbound) -> Submission:
        """Join the running turn, or raise `NothingToSteer`."""
        if message.text.lstrip().startswith("/"):
            raise NothingToSteer("A command cannot join a running turn.")
        return await self.submit(message, if_busy="steer or refuse")

    async def stop(self, key: SessionKey) -> bool:
        """Stop the session's running or paused turn, and its subagents. Messages that wait behind it still run."""
        halted = await self.line.halt(key)
        for approval in (paused := await self._store.approvals.of_session(key)):
            await self.submit(approvals.withdrawal_of(approval))
        return halted or bool(paused)

    async def idle(self) -> None:
        await self.line.idle()

    async def is_busy(self, key: SessionKey) -> bool:
        return await self.line.is_busy(key)

    async def recover(self) -> int:
        return await self.line.recover()

    async def review_pauses(self, now: float | None = None) -> None:
        """Deny what has waited too long."""
        for approval in await self._store.approvals.expired(now or time.time()):
            await self.submit(approvals.expiry_of(approval))

    async def close(self, drain_seconds: float = 0) -> None:
        """Let running turns end for a while. What is left stays stored, for the next start or another gateway."""
        self._closing = True
        await self.line.close(drain_seconds)

    def submission(self, entry: Entry, listener: Listener = ignore) -> Submission:
        submission = Submission(entry, [listener, partial(self.announce, entry.message)])
        if aside := entry.message.aside:
            submission.when_ended(lambda: self._deps.services.subagents.leave(aside))
        return submission

    def announce(self, message: Inbound, event: TurnEvent) -> None:
        for observe in self.observers:
            try:
                observe(message, event)
            except Exception:
                log.exception("An observer failed; the turn goes on")

    async def _obey_at_once(self, command: str, message: Inbound) -> str:
        if command == "/usage":
            return await self._deps.meter.statement(message.origin)
        if command == "/help":
            return HELP
        if command == "/start":
            return f"Hello! Tell me what you need.\n\n{HELP}"
        if message.deliver and await self._store.inbox.has_seen(message):  # only a chat platform repeats a message
            return ""
        return "Stopped." if await self.stop(message.origin.key) else "Nothing is running."

    async def _answer_at_once(self, submission: Submission, text: str) -> Submission:
        if (message := submission.entry.message).deliver:
            await self._store.answer_at_once(message, Outbound(message.origin, text, answers=message.id))
        submission.end(TurnEnded("answered", text))
        return submission
