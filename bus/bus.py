"""The one way in. A message is stored, then answered in its session's order, while sessions run side by side."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from ..core.errors import BadInput, NothingToSteer, Overloaded, SessionBusy, ShuttingDown, StorageError
from ..core.events import Listener, TurnEnded, TurnEvent, ignore
from ..core.messages import Inbound, Outbound, new_id
from ..core.session_key import SessionKey
from ..core.stop import Stop
from ..core.text import storable
from ..core.tool import OpenVikingConnection
from ..storage.inbox import Entry
from . import verdicts
from .commands import AT_ONCE, HELP, command_in
from .lane import Lane
from .serving import Held, Rules, Server
from .ticket import Ticket
from .turns import Served, Workshop

log = logging.getLogger(__name__)
MESSAGE_CHARS = 1_000_000
WAITING_PER_SESSION = 200
OTHER_PROCESS_POLL_SECONDS = 0.2
STORAGE_RETRY_SECONDS = 2.0
Observer = Callable[[Inbound, TurnEvent], None]


class Bus:
    def __init__(self, shop: Workshop, rules: Rules) -> None:
        self.observers: list[Observer] = []
        """Each is told every event of every turn, resumed and scheduled ones too. Of an aside, only its end."""
        self._store, self._subagents, self._rules = shop.store, shop.services.subagents, rules
        self._server, self._meter = Server(shop, rules), shop.meter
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
        command, outcome = command_in(message), message
        if command in AT_ONCE:
            outcome = await self._obey_at_once(command, message)
        elif verdicts.is_answer(message):
            pending = await self._store.approvals.of_session(message.origin.key)
            outcome = verdicts.bind(message, pending, self._rules.may_answer)
        if isinstance(outcome, str):
            return await self._answer_at_once(self._ticket(Entry(0, new_id(), message, False), listener), outcome)
        message, key = outcome, outcome.thread
        if not message.verdict:  # it is what a paused session's other messages wait for
            self._check_room(key, refuse_if_busy=if_busy == "refuse")
        steers = if_busy == "steer" and message.need_reply and not (command or message.verdict) and self.is_busy(key)
        ticket = self._ticket(Entry(0, new_id(), message, steers), listener, openviking)
        lane = self._lanes.setdefault(key, Lane())
        lane.arriving += 1
        self._waiting += 1
        # Once stored, the message must reach its lane even if the caller is cancelled.
        await asyncio.shield(self._accept(lane, ticket))
        return ticket

    async def steer(self, message: Inbound) -> Ticket:
        """Join the running turn, or raise `NothingToSteer`."""
        lane = self._lanes.get(message.origin.key)
        if not (lane and lane.steerable) or lane.stop.requested or message.text.lstrip().startswith("/"):
            raise NothingToSteer("No running turn can take this message.")
        return await self.submit(message, if_busy="steer")

    async def stop(self, key: SessionKey) -> bool:
        """Stop the session's running or paused turn, and its subagents. Messages that wait behind it still run."""
        lanes = [lane for lane in self._lanes.values() if lane.worker and lane.tickets[0].origin.key == key]
        for lane in lanes:
            lane.stop.request()
        for approval in (paused := await self._store.approvals.of_session(key)):
            await self.submit(verdicts.withdrawal_of(approval))
        return bool(lanes or paused)

    async def idle(self) -> None:
        """Return once nothing runs."""
        while workers := [lane.worker for lane in self._lanes.values() if lane.worker]:
            await asyncio.wait(workers)

    def is_busy(self, key: SessionKey) -> bool:
        lane = self._lanes.get(key)
        return bool(lane and (lane.worker or lane.arriving))

    async def recover(self, key: SessionKey | None = None) -> int:
        """Take over what dead processes left unfinished."""
        entries = await self._store.inbox.adopt(key and str(key))
        for entry in entries:
            self._take_up(entry)
        return len(entries)

    async def review_pauses(self, now: float | None = None) -> None:
        """Deny what has waited too long, and see whether another process has ended a pause that holds messages here."""
        for approval in await self._store.approvals.expired(now or time.time()):
            await self.submit(verdicts.expiry_of(approval))
        for key, lane in self._lanes.items():
            self._set_going(key, lane)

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
            ticket.when_ended(lambda: self._subagents.leave(aside))
        return ticket

    def _check_room(self, key: SessionKey, refuse_if_busy: bool) -> None:
        lane = self._lanes.get(key)
        if self._closing:
            raise ShuttingDown("The agent is shutting down. Try again shortly.")
        if refuse_if_busy and self.is_busy(key):
            raise SessionBusy("The session already has a turn under way.")
        if self._waiting >= self._rules.max_waiting_messages:
            raise Overloaded(f"{self._waiting:,} messages are already waiting. Try again shortly.")
        if lane and len(lane.tickets) + lane.arriving >= WAITING_PER_SESSION:
            raise Overloaded(f"{WAITING_PER_SESSION} messages are already waiting in this session. Try again shortly.")

    async def _obey_at_once(self, command: str, message: Inbound) -> str:
        if command == "/usage":
            return await self._meter.statement(message.origin)
        if command != "/stop":
            return HELP if command == "/help" else f"Hello! Tell me what you need.\n\n{HELP}"
        if message.deliver and await self._store.inbox.has_seen(message):  # only a chat platform repeats a message
            return ""
        return "Stopped." if await self.stop(message.origin.key) else "Nothing is running."

    async def _answer_at_once(self, ticket: Ticket, text: str) -> Ticket:
        if (message := ticket.entry.message).deliver:
            await self._store.answer_at_once(message, Outbound(message.origin, text, answers=message.id))
        ticket.end(TurnEnded("answered", text))
        return ticket

    async def _accept(self, lane: Lane, ticket: Ticket) -> None:
        message, entry = ticket.entry.message, None
        try:
            entry = await self._store.inbox.accept(ticket.entry.id, message, ticket.entry.steers)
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
            lane.add(ticket)
            self._set_going(message.thread, lane)

    def _take_up(self, entry: Entry) -> None:
        self._waiting += 1
        lane = self._lanes.setdefault(entry.message.thread, Lane())
        lane.add(self._ticket(entry))
        self._set_going(entry.message.thread, lane)

    def _set_going(self, key: SessionKey, lane: Lane) -> None:
        if lane.tickets and lane.worker is None:
            lane.worker = asyncio.create_task(self._work(key, lane))

    def _drop_if_idle(self, key: SessionKey, lane: Lane) -> None:
        if not lane.tickets and not lane.arriving:
            del self._lanes[key]

    async def _work(self, key: SessionKey, lane: Lane) -> None:
        while lane.tickets and not self._closing:
            ticket = lane.tickets[0]
            try:
                if not await self._advance(lane, ticket):
                    break
            except StorageError as error:
                log.error("A turn on %s will be tried again. %s", key.type, error)
                ticket.end(TurnEnded("postponed", f"Your message is kept and will be answered later. {error}"))
                await asyncio.sleep(STORAGE_RETRY_SECONDS * 2 ** min(ticket.setbacks, 6))
                ticket.setbacks += 1
        lane.worker = None
        self._drop_if_idle(key, lane)

    async def _advance(self, lane: Lane, ticket: Ticket) -> bool:
        """Serve the lane's first message if it can be. False if the lane must rest until its pause ends."""
        waiting = len(lane.tickets)
        async with lane.stop.slot(self._slots):
            outcome = Held() if self._closing else await self._server.serve(lane, ticket)
        match outcome:
            case Served():
                self._conclude(lane, outcome)
            case Held():
                if outcome.first:
                    await self.submit(outcome.first)
                lane.stop = Stop()
                return len(lane.tickets) > waiting
            case None if await self.recover(ticket.entry.message.thread):
                log.warning("Finishing a turn that an earlier run left undone in this session")
            case None:
                await asyncio.sleep(OTHER_PROCESS_POLL_SECONDS)
        return True

    def _conclude(self, lane: Lane, served: Served) -> None:
        lane.stop = Stop()
        lane.tickets = [waiting for waiting in lane.tickets if waiting not in served.tickets]
        self._waiting -= len(served.tickets)
        if served.follow_up:
            self._take_up(served.follow_up)
        for done in served.tickets:
            done.end(served.ended)
