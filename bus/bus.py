"""The one way in. A message is stored, then answered in its session's order, while sessions run side by side."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ..core.context import Run, Services
from ..core.errors import (
    BadInput,
    NothingToSteer,
    Overloaded,
    SessionBusy,
    ShuttingDown,
    StorageError,
    TurnStopped,
    VikingError,
)
from ..core.events import Listener, TurnEnded, TurnEvent, ignore
from ..core.messages import Inbound, Origin, Outbound, new_id
from ..core.session_key import SessionKey
from ..core.stop import Stop
from ..core.text import storable
from ..core.tool import OpenVikingConnection
from ..graph.wiring import Graph
from ..storage.inbox import Entry
from ..storage.store import Store
from .commands import AT_ONCE, HELP, Commands, command_in
from .lane import Lane
from .ticket import Ticket
from .turns import Served, Turn

log = logging.getLogger(__name__)
MESSAGE_CHARS = 1_000_000
WAITING_PER_SESSION = 200
OTHER_PROCESS_POLL_SECONDS = 0.2
STORAGE_RETRY_SECONDS = 2.0
Observer = Callable[[Inbound, TurnEvent], None]


@dataclass(frozen=True, slots=True)
class Rules:
    max_concurrent_turns: int = 512
    max_waiting_messages: int = 10_000
    answering: bool = True
    """False stores every message and runs no turn."""
    may_command: Callable[[Origin], bool] = lambda origin: True


class Bus:
    def __init__(self, graph: Graph, services: Services, store: Store, rules: Rules) -> None:
        self.observers: list[Observer] = []
        """Each is told every event of every turn, resumed and scheduled ones too. Of an aside, only its end."""
        self._graph, self._services, self._store, self._rules = graph, services, store, rules
        self._commands = Commands(graph, services, store, rules.may_command)
        self._slots = asyncio.Semaphore(rules.max_concurrent_turns)
        self._lanes: dict[SessionKey, Lane] = {}
        self._waiting = 0
        self._closing = False

    async def submit(
        self,
        message: Inbound,
        *,
        if_busy: Literal["wait", "steer", "refuse"] = "wait",
        listener: Listener = ignore,
        openviking: OpenVikingConnection | None = None,
    ) -> Ticket:
        """Store the message and return. One whose id was seen before ends at once with no text.

        Raises `BadInput`, `SessionBusy`, `Overloaded` or `StorageError`, and then has stored nothing.
        """
        if len(message.text) > MESSAGE_CHARS:
            raise BadInput(f"The message has {len(message.text):,} characters; the limit is {MESSAGE_CHARS:,}.")
        message = replace(message, text=storable(message.text))
        key, command = message.thread, command_in(message)
        ticket = self._ticket(Entry(0, new_id(), message, False), listener, openviking)
        if command in AT_ONCE:
            await self._answer_at_once(command, ticket)
            return ticket
        self._check_room(key, refuse_if_busy=if_busy == "refuse")
        steers = if_busy == "steer" and message.need_reply and not command and self.is_busy(key)
        lane = self._lanes.setdefault(key, Lane())
        lane.arriving += 1
        self._waiting += 1
        # Once stored, the message must reach its lane even if the caller is cancelled.
        await asyncio.shield(self._accept(lane, ticket, steers))
        return ticket

    async def steer(self, message: Inbound) -> Ticket:
        """Join the running turn, or raise `NothingToSteer`."""
        lane = self._lanes.get(message.origin.key)
        if not (lane and lane.steerable) or lane.stop.requested or message.text.lstrip().startswith("/"):
            raise NothingToSteer("No running turn can take this message.")
        return await self.submit(message, if_busy="steer")

    async def stop(self, key: SessionKey) -> bool:
        """Stop the session's running turn and its subagents. Messages that wait behind the turn still run."""
        lanes = [lane for lane in self._lanes.values() if lane.tickets and lane.tickets[0].origin.key == key]
        for lane in lanes:
            lane.stop.request()
        return bool(lanes)

    async def idle(self) -> None:
        """Return once nothing runs or waits."""
        while workers := [lane.worker for lane in self._lanes.values() if lane.worker]:
            await asyncio.wait(workers)

    def is_busy(self, key: SessionKey) -> bool:
        return key in self._lanes

    async def recover(self, key: SessionKey | None = None) -> int:
        """Take over what dead processes left unfinished."""
        entries = await self._store.inbox.adopt(key and str(key))
        for entry in entries:
            self._take_up(entry)
        return len(entries)

    async def close(self, drain_seconds: float = 0) -> None:
        """Let running turns end for a while. What is left stays stored for the next start."""
        self._closing = True
        if workers := [lane.worker for lane in self._lanes.values() if lane.worker]:
            await asyncio.wait(workers, timeout=drain_seconds)
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        for lane in self._lanes.values():
            for ticket in lane.tickets:
                ticket.end(TurnEnded("postponed", "The agent is restarting. It will finish this turn when it is back."))

    def _ticket(
        self, entry: Entry, listener: Listener = ignore, openviking: OpenVikingConnection | None = None
    ) -> Ticket:
        ticket = Ticket(entry, [listener, *(partial(watch, entry.message) for watch in self.observers)], openviking)
        if aside := entry.message.aside:
            ticket.when_ended(lambda: self._services.subagents.leave(aside))
        return ticket

    def _check_room(self, key: SessionKey, refuse_if_busy: bool) -> None:
        lane = self._lanes.get(key)
        if self._closing:
            raise ShuttingDown("The agent is shutting down. Try again shortly.")
        if lane and refuse_if_busy:
            raise SessionBusy("The session already has a turn under way.")
        if self._waiting >= self._rules.max_waiting_messages:
            raise Overloaded(f"{self._waiting:,} messages are already waiting. Try again shortly.")
        if lane and len(lane.tickets) + lane.arriving >= WAITING_PER_SESSION:
            raise Overloaded(f"{WAITING_PER_SESSION} messages are already waiting in this session. Try again shortly.")

    async def _answer_at_once(self, command: str, ticket: Ticket) -> None:
        message, text = ticket.entry.message, HELP
        # Only a chat platform sends a message twice; elsewhere, stopping needs no storage.
        if message.deliver and await self._store.inbox.has_seen(message):
            return ticket.end(TurnEnded("answered"))
        if command == "/stop":
            text = "Stopped." if await self.stop(message.origin.key) else "Nothing is running."
        elif command == "/start":
            text = f"Hello! Tell me what you need.\n\n{HELP}"
        if message.deliver:
            await self._store.answer_at_once(message, Outbound(message.origin, text, answers=message.id))
        ticket.end(TurnEnded("answered", text))

    async def _accept(self, lane: Lane, ticket: Ticket, steers: bool) -> None:
        message, entry = ticket.entry.message, None
        try:
            entry = await self._store.inbox.accept(ticket.entry.id, message, steers)
        finally:
            lane.arriving -= 1
            if entry is None:
                self._waiting -= 1
                self._drop_if_idle(message.thread, lane)
        if entry is None:
            ticket.listeners = ticket.listeners[:1]
            ticket.end(TurnEnded("answered"))
        else:
            ticket.entry = entry
            self._enqueue(lane, ticket)

    def _take_up(self, entry: Entry) -> None:
        self._waiting += 1
        self._enqueue(self._lanes.setdefault(entry.message.thread, Lane()), self._ticket(entry))

    def _enqueue(self, lane: Lane, ticket: Ticket) -> None:
        lane.add(ticket)
        if lane.worker is None:
            lane.worker = asyncio.create_task(self._work(ticket.entry.message.thread, lane))

    def _drop_if_idle(self, key: SessionKey, lane: Lane) -> None:
        if not lane.tickets and not lane.arriving:
            del self._lanes[key]

    async def _work(self, key: SessionKey, lane: Lane) -> None:
        while lane.tickets and not self._closing:
            ticket = lane.tickets[0]
            try:
                served = await self._serve(lane, ticket)
            except StorageError as error:
                log.error("The turn in %s will be tried again. %s", key, error)
                ticket.end(TurnEnded("postponed", f"Your message is kept and will be answered later. {error}"))
                await asyncio.sleep(STORAGE_RETRY_SECONDS * 2 ** min(ticket.setbacks, 6))
                ticket.setbacks += 1
                continue
            if served is None:
                continue
            lane.stop = Stop()
            lane.tickets = [waiting for waiting in lane.tickets if waiting not in served.tickets]
            self._waiting -= len(served.tickets)
            if served.follow_up:
                self._take_up(served.follow_up)
            for done in served.tickets:
                done.end(served.ended)
        lane.worker = None
        self._drop_if_idle(key, lane)

    async def _serve(self, lane: Lane, ticket: Ticket) -> Served | None:
        """Run the lane's first message, or give None if it cannot run yet."""
        message = ticket.entry.message
        async with lane.stop.slot(self._slots):
            if self._closing:
                return None
            ticket.attempt = ticket.attempt or await self._store.inbox.begin(ticket.entry) or 0
            if ticket.attempt:
                if command := command_in(message):
                    return Served([ticket], await self._obey(command, lane, ticket))
                turn = Turn(self._graph, self._services, self._store, lane, ticket)
                quiet = not (message.need_reply and self._rules.answering)
                return await (turn.play_aside() if message.aside else turn.play(quiet))
        if await self.recover(message.thread):
            log.warning("Finishing a turn in %s that an earlier run left undone", message.origin.key)
        else:
            await asyncio.sleep(OTHER_PROCESS_POLL_SECONDS)
        return None

    async def _obey(self, command: str, lane: Lane, ticket: Ticket) -> TurnEnded:
        message = ticket.entry.message
        run = Run(self._services, message.origin, stop=lane.stop, openviking=ticket.openviking)
        try:
            ended = TurnEnded("answered", await self._commands.run(command, run))
        except StorageError:
            raise
        except TurnStopped:
            ended = TurnEnded("stopped")
        except VikingError as error:
            ended = TurnEnded("failed", str(error))
        reply = Outbound(message.origin, ended.text, answers=message.id) if message.deliver and ended.text else None
        await self._store.finish_turn(message.origin, [], [ticket.entry], reply)
        return ended
