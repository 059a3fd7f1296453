"""Everything durable in one data folder."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from typing import Literal

from langchain_core.messages import BaseMessage

from ..config.paths import DataPaths
from ..core.messages import Inbound, Origin, Outbound, new_id
from . import checkpoints, claims, inbox, outbox
from .backlog import Backlog
from .channel_states import ChannelStates
from .database import Connection, Database
from .pairings import Pairings
from .presence import Presence
from .sessions import Sessions
from .transcript_lines import lines_of
from .transcripts import Transcripts


class Store:
    def __init__(self, database: Database, presence: Presence, transcripts: Transcripts, keep_checkpoints: int) -> None:
        self.database = database
        self.transcripts = transcripts
        self.checkpoints = checkpoints.Checkpoints(database)
        self.claims = claims.Claims(database)
        self.sessions = Sessions(database, transcripts)
        self.inbox = inbox.Inbox(database, presence, self.sessions)
        self.outbox = outbox.Outbox(database)
        self.pairings = Pairings(database)
        self.channel_states = ChannelStates(database, presence)
        self.backlog = Backlog(database, presence, transcripts)
        self.syncs: Literal["none", "known", "all"] = "none"
        """Whose turns are queued for a memory server. While one is down, only sessions that it knows go on."""
        self._keep_checkpoints = keep_checkpoints

    async def finish_turn(
        self,
        origin: Origin,
        turn: Sequence[BaseMessage],
        entries: Sequence[inbox.Entry] = (),
        reply: Outbound | None = None,
        resumed: bool = False,
    ) -> None:
        """In one transaction: record the turn, queue its reply, and drop what was kept for resuming it."""
        key = origin.key

        def finish(db: Connection) -> None:
            if turn:
                self.sessions.enrol(db, key)
                lines = unwritten = lines_of(turn, origin.sender_id)
                if origin.cause == "user":
                    self.sessions.count_requests(db, origin, sum(line["role"] == "user" for line in lines))
                if resumed:
                    # The file is outside the transaction, so an earlier attempt may have written these lines.
                    written = {line.get("message_id") for line in self.transcripts.read(key).lines}
                    unwritten = [line for line in lines if line["message_id"] not in written]
                self.sessions.record(db, key, unwritten)
                if self.syncs != "none":
                    self.backlog.add(db, origin, lines, enrol=self.syncs == "all")
            if reply:
                outbox.put(db, reply)
            inbox.remove(db, entries)
            claims.release(db, key)
            checkpoints.prune(db, str(key), self._keep_checkpoints)

        await self.database.write(finish)

    async def finish_aside(
        self, entry: inbox.Entry, reply: Outbound | None, follow_up: Inbound | None
    ) -> inbox.Entry | None:
        """In one transaction: forget the thread of a heartbeat or subagent, and pass its outcome to the session."""

        def finish(db: Connection) -> inbox.Entry | None:
            if reply:
                outbox.put(db, reply)
            inbox.remove(db, [entry])
            claims.release(db, entry.message.thread)
            checkpoints.prune(db, str(entry.message.thread), keep=0)
            return self.inbox.add(db, new_id(), follow_up) if follow_up else None

        return await self.database.write(finish)

    async def answer_at_once(self, message: Inbound, reply: Outbound) -> None:
        """Queue the reply to a message that needs no turn, unless its id was seen before."""
        await self.database.write(lambda db: inbox.first_sight(db, message) and outbox.put(db, reply))


@asynccontextmanager
async def open_store(paths: DataPaths, keep_checkpoints: int = 1) -> AsyncGenerator[Store]:
    database = await Database.open(paths.database)
    presence = Presence(paths.run)
    try:
        store = Store(database, presence, Transcripts(paths.sessions), keep_checkpoints)
        await database.call(presence.arrive)
        await database.call(store.checkpoints.setup)
        yield store
    finally:
        await database.call(presence.leave)
        await database.close()
