"""Runs one turn of the graph, new or resumed, and stores how it ended."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig

from ..core.context import Run, Services
from ..core.errors import StorageError, TurnStopped, VikingError
from ..core.events import Iteration, TurnEnded, TurnEvent, ignore
from ..core.history import answered, notes, replies, usage_of
from ..core.messages import Outbound
from ..core.session_key import SessionKey
from ..graph.wiring import Graph
from ..nodes.subagent import time_limit
from ..storage.inbox import Entry
from ..storage.store import Store
from .asides import after_heartbeat, after_subagent
from .lane import Lane
from .ticket import Ticket

log = logging.getLogger(__name__)
RESUMES_ALLOWED = 3
GAVE_UP = f"I was restarted {RESUMES_ALLOWED + 1} times while working on this, so I gave up. Please send it again."


def thread_of(key: SessionKey) -> RunnableConfig:
    return {"configurable": {"thread_id": str(key)}}


@dataclass(frozen=True, slots=True)
class Served:
    tickets: list[Ticket]
    """The message that opened the turn, and those that joined it."""
    ended: TurnEnded
    follow_up: Entry | None = None


class Turn:
    def __init__(self, graph: Graph, services: Services, store: Store, lane: Lane, ticket: Ticket) -> None:
        self._graph, self._store, self._lane, self._ticket = graph, store, lane, ticket
        self._message = ticket.entry.message
        self._resumed = ticket.attempt > 1 or ticket.setbacks > 0
        self._thread = thread_of(self._message.thread)
        self._run = Run(services, self._message.origin, self._emit, lane.stop, self._steering, ticket.openviking)

    async def play_aside(self) -> Served:
        """Run a heartbeat or a background subagent, whose outcome becomes a message of the session."""
        run = replace(self._run, services=replace(self._run.services, history=None), aside=self._message.thread)
        is_heartbeat = self._message.origin.cause == "heartbeat"
        self._run = replace(run, emit=ignore) if is_heartbeat else run.for_subagent()
        turn, ended = await self._converse(quiet=False)
        reply, follow_up = (after_heartbeat if is_heartbeat else after_subagent)(self._message, turn, ended)
        return Served([self._ticket], ended, await self._store.finish_aside(self._ticket.entry, reply, follow_up))

    async def play(self, quiet: bool) -> Served:
        """Only a `StorageError` leaves the turn unfinished."""
        self._lane.steerable = not quiet
        try:
            turn, ended = await self._converse(quiet)
        finally:
            self._lane.steerable = False
        heard = {message.id for message in turn}
        tickets = [self._ticket, *(t for t in self._lane.steering(self._ticket) if t.entry.id in heard)]
        reply = None
        if self._message.deliver and ended.text:
            reply = Outbound(self._message.origin, ended.text, answers=self._message.id)
        entries = [ticket.entry for ticket in tickets]
        await self._store.finish_turn(self._message.origin, turn, entries, reply, resumed=self._resumed)
        self._run.services.memory.turn_stored(self._run)
        return Served(tickets, ended)

    async def _converse(self, quiet: bool) -> tuple[Sequence[BaseMessage], TurnEnded]:
        opening = self._ticket.as_opening(quiet)
        try:
            if self._ticket.attempt > RESUMES_ALLOWED + 1:
                raise VikingError(GAVE_UP)
            begun = self._resumed and await self._stored_turn()
            async with time_limit(self._run):
                turn = await self._invoke(None if begun else [opening])
            while late := self._late_steering(turn):
                turn = await self._invoke(late)
            return turn, TurnEnded("answered") if quiet else answered(turn)
        except StorageError:
            raise
        except TurnStopped:
            ended = TurnEnded("stopped")
        except VikingError as error:
            ended = TurnEnded("failed", str(error))
        except Exception as error:
            # A fault in a hook, a plugin or our own code must not leave the message unanswered.
            log.exception("The turn in %s failed", self._message.origin.key)
            ended = TurnEnded(
                "failed", f"The turn failed with an internal error ({type(error).__name__}); see the log."
            )
        turn = await self._stored_turn() or [opening]
        if ended.status == "stopped" and (late := self._unheard(turn)):
            # They were meant for the stopped turn, so they become history with it.
            await self._graph.aupdate_state(self._thread, {"messages": late}, as_node="compact")
            turn = [*turn, *late]
        return turn, replace(ended, usage=usage_of(turn), iterations=len(replies(turn)))

    async def _invoke(self, messages: list[HumanMessage] | None) -> Sequence[BaseMessage]:
        # A tool may start only once the step that asked for it is stored, or a resumed turn could ask again.
        start = None if messages is None else {"messages": [*messages]}
        state = await self._graph.ainvoke(start, self._thread, context=self._run, durability="sync")  # pyright: ignore
        return self._own_part(state["messages"])

    async def _stored_turn(self) -> Sequence[BaseMessage]:
        return self._own_part((await self._graph.aget_state(self._thread)).values.get("messages", []))

    def _own_part(self, messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
        start = next((i for i in reversed(range(len(messages))) if messages[i].id == self._ticket.entry.id), None)
        return [] if start is None else messages[start:]

    def _steering(self) -> list[HumanMessage]:
        tickets = self._lane.steering(self._ticket)
        if banned := {name for ticket in tickets for name in ticket.entry.message.origin.disabled_tools}:
            self._run.origin = replace(self._run.origin, disabled_tools=self._run.origin.disabled_tools | banned)
        return [ticket.as_steering for ticket in tickets]

    def _unheard(self, turn: Sequence[BaseMessage]) -> list[HumanMessage]:
        heard = {message.id for message in turn}
        return [message for message in self._steering() if message.id not in heard]

    def _late_steering(self, turn: Sequence[BaseMessage]) -> list[HumanMessage]:
        """What arrived during the last model call. In a chat it gets a turn, and so an answer, of its own."""
        over = self._message.deliver or notes(turn[-1]).get("exhausted") or notes(turn[-1]).get("quiet")
        return [] if over else self._unheard(turn)

    def _emit(self, event: TurnEvent) -> None:
        if isinstance(event, Iteration) and event.number == event.limit:
            self._lane.steerable = False
        self._ticket.emit(event)
