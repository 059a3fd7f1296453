"""Decides what a session's next message means right now, and does it."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.context import Run
from ..core.errors import StorageError, VikingError
from ..core.events import TurnEnded
from ..core.messages import Inbound, Origin, Outbound
from ..storage.approvals import Approval
from ..storage.inbox import Answer
from .commands import Commands, command_in
from .lane import Lane
from .ticket import Ticket
from .turns import Served, Turn, Workshop, ended_by
from .verdicts import NOTHING_WAITS, OTHERS_TURN, supersedes, withdrawal_of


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
    def __init__(self, shop: Workshop, rules: Rules) -> None:
        self._shop, self.rules = shop, rules
        self._commands = Commands(shop.graph, shop.store, rules.may_command)

    async def serve(self, lane: Lane, ticket: Ticket) -> Served | Held | None:
        """None while another process is ahead in the session."""
        message = ticket.entry.message
        if not (start := await self._shop.store.inbox.begin(ticket.entry, counted=ticket.attempt > 0)):
            return None
        ticket.attempt, paused = start.attempt, start.paused
        if message.verdict:
            if not (paused and paused.code == message.verdict.code):
                return await self._say(ticket, TurnEnded("answered", NOTHING_WAITS))
        elif paused:
            return await self._hold(lane, ticket, paused)
        elif command := command_in(message):
            return await self._say(ticket, await self._obey(command, lane, ticket, start.model))
        quiet = not (message.need_reply and self.rules.answering)
        return await Turn(self._shop, lane, ticket, start).play(quiet)

    async def _hold(self, lane: Lane, ticket: Ticket, paused: Approval) -> Served | Held:
        message = ticket.entry.message
        if any(supersedes(waiting.entry.message, paused) for waiting in lane.tickets):
            return Held(withdrawal_of(paused))
        if message.origin.cause == "user" and message.need_reply and not message.deliver:  # a caller is on the line
            return await self._say(ticket, TurnEnded("answered", OTHERS_TURN))
        return Held()

    async def _obey(self, command: str, lane: Lane, ticket: Ticket, model: str | None) -> TurnEnded:
        run = Run(self._shop.services, ticket.origin, stop=lane.stop, openviking=ticket.openviking, model=model)
        try:
            return TurnEnded("answered", await self._commands.run(command, run))
        except StorageError:
            raise
        except VikingError as error:
            return ended_by(error)

    async def _say(self, ticket: Ticket, ended: TurnEnded) -> Served:
        message = ticket.entry.message
        reply = Outbound(message.origin, ended.text, answers=message.id) if message.deliver and ended.text else None
        await self._shop.store.dismiss(Answer([ticket.entry], ended, reply))
        return Served([ticket], ended)
