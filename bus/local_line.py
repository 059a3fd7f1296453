"""The line of a process on a data folder: one task for each thread that has messages."""

import asyncio
import logging

from ..core.errors import StorageError
from ..core.events import TurnEnded
from ..core.session_key import SessionKey
from ..core.stop import Stop
from ..storage.inbox import Entry, Inbox
from .lane import Lane
from .line import RESTARTING, Desk, IfBusy, check_room, steers
from .serving import Held, Server
from .ticket import Ticket
from .turns import Served

log = logging.getLogger(__name__)
OTHER_PROCESS_POLL_SECONDS = 0.2
STORAGE_RETRY_SECONDS = 2.0


class LocalLine:
    def __init__(self, inbox: Inbox, desk: Desk, server: Server) -> None:
        self._inbox, self._desk, self._server = inbox, desk, server
        self._slots = asyncio.Semaphore(server.rules.max_concurrent_turns)
        self._lanes: dict[SessionKey, Lane] = {}
        self._waiting = 0
        self._closing = False

    async def join(self, ticket: Ticket, if_busy: IfBusy) -> None:
        message = ticket.entry.message
        lane = self._lanes.get(message.thread) or Lane()
        steering = steers(if_busy, lane.is_busy, lane.steerable and not lane.stop.requested)
        if not message.verdict:  # it is what a paused session's other messages wait for
            check_room(self._waiting, self._server.rules.max_waiting_messages, len(lane.tickets) + lane.arriving)
        self._lanes[message.thread] = lane
        lane.arriving += 1
        self._waiting += 1
        await asyncio.shield(self._accept(lane, ticket, steering))

    async def halt(self, key: SessionKey) -> bool:
        lanes = [lane for lane in self._lanes.values() if lane.worker and lane.tickets[0].origin.key == key]
        for lane in lanes:
            lane.stop.request()
        return bool(lanes)

    async def is_busy(self, thread: SessionKey) -> bool:
        return thread in self._lanes and self._lanes[thread].is_busy

    async def idle(self) -> None:
        while workers := [lane.worker for lane in self._lanes.values() if lane.worker]:
            await asyncio.wait(workers)

    async def recover(self) -> int:
        for key, lane in self._lanes.items():  # another process may have ended the pause that holds it
            self._set_going(key, lane)
        return await self._adopt()

    async def close(self, drain_seconds: float) -> None:
        self._closing = True
        if workers := [lane.worker for lane in self._lanes.values() if lane.worker]:
            await asyncio.wait(workers, timeout=drain_seconds)
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        for lane in self._lanes.values():
            for ticket in lane.tickets:
                ticket.end(RESTARTING)

    async def _adopt(self, thread: SessionKey | None = None) -> int:
        entries = await self._inbox.adopt(thread and str(thread))
        for entry in entries:
            self._take_up(entry)
        return len(entries)

    async def _accept(self, lane: Lane, ticket: Ticket, steering: bool) -> None:
        message, entry = ticket.entry.message, None
        try:
            entry = await self._inbox.accept(ticket.entry.id, message, steering)
        finally:
            lane.arriving -= 1
            if entry is None:
                self._waiting -= 1
                self._drop_if_idle(message.thread, lane)
        if entry is None:
            ticket.end_as_repeat()
        else:
            ticket.entry = entry
            lane.add(ticket)
            self._set_going(message.thread, lane)

    def _take_up(self, entry: Entry) -> None:
        self._waiting += 1
        lane = self._lanes.setdefault(entry.message.thread, Lane())
        lane.add(self._desk.ticket(entry))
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
                    await self._desk.submit(outcome.first)
                lane.stop = Stop()
                return len(lane.tickets) > waiting
            case None if await self._adopt(ticket.entry.message.thread):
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
