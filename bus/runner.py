"""Decides what a session's next message means right now, and does it."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.context import Run
from ..core.errors import StorageError, VikingError
from ..core.events import TurnEnded
from ..core.messages import Inbound, Origin, Outbound
from ..storage.queues.approvals import Approval
from ..storage.queues.inbox import Answer
from .approvals import NOTHING_WAITS, OTHERS_TURN, supersedes, withdrawal_of
from .commands import Commands, command_in
from .queue.backlog import SessionBacklog
from .submission import Submission
from .turn import Served, Turn, TurnDependencies, ended_by


@dataclass(frozen=True, slots=True)
class Rules:
    max_concurrent_turns: int = 512
    max_waiting_messages: int = 10_000
    answering: bool = True
    """False stores every message and runs no turn."""
    may_command: Callable[[Origin], bool] = lambda origin: True
    may_answer: Callable[[Origin, Origin], bool] = lambda answerer, asker: answerer.person == asker.person


@dataclass(frozen=True, slots=True)
class Held:
    """The session is paused, so the message waits, perhaps for nothing more than `first`."""

    first: Inbound | None = None


class Server:
    def __init__(self, deps: TurnDependencies, rules: Rules) -> None:
        self._deps, self.rules = deps, rules
        self._commands = Commands(deps.graph, deps.store, rules.may_command)

    async def serve(self, backlog: SessionBacklog, submission: Submission) -> Served | Held | None:
        """None while another process is ahead in the session."""
        message = submission.entry.message
        if not (start := await self._deps.store.inbox.begin(submission.entry, counted=submission.attempt > 0)):
            return None
        submission.attempt, paused = start.attempt, start.paused
        if message.verdict:
            if not (paused and paused.code == message.verdict.code):
                return await self._say(submission, TurnEnded("answered", NOTHING_WAITS))
        elif paused:
            return await self._hold(backlog, submission, paused)
        elif command := command_in(message):
            return await self._say(submission, await self._obey(command, backlog, submission, start.model))
        quiet = not (message.need_reply and self.rules.answering)
        return await Turn(self._deps, backlog, submission, start).play(quiet)

    async def _hold(self, backlog: SessionBacklog, submission: Submission, paused: Approval) -> Served | Held:
        message = submission.entry.message
        if any(supersedes(waiting.entry.message, paused) for waiting in backlog.submissions):
            return Held(withdrawal_of(paused))
        if message.origin.cause == "user" and message.need_reply and not message.deliver:  # a caller is on the line
            return await self._say(submission, TurnEnded("answered", OTHERS_TURN))
        return Held()

    async def _obey(
        self, command: str, backlog: SessionBacklog, submission: Submission, model: str | None
    ) -> TurnEnded:
        run = Run(
            self._deps.services, submission.origin, stop=backlog.stop, openviking=submission.openviking, model=model
        )
        try:
            return TurnEnded("answered", await self._commands.run(command, run))
        except StorageError:
            raise
        except VikingError as error:
            return ended_by(error)

    async def _say(self, submission: Submission, ended: TurnEnded) -> Served:
        message = submission.entry.message
        reply = Outbound(message.origin, ended.text, answers=message.id) if message.deliver and ended.text else None
        await self._deps.store.dismiss(Answer([submission.entry], ended, reply))
        return Served([submission], ended)
