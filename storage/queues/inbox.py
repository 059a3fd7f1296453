"""Keeps accepted messages until their turn has ended."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field

from ...core.events import TurnEnded
from ...core.messages import Outbound
from ...core.requests import ApprovalAnswer, Request
from ..backends.database import Connection, Database
from ..backends.presence import Presence
from ..codec import Shape
from ..sessions.index import Sessions, chosen_model
from . import approvals, outbox
from .approvals import Approval

SEEN_DAYS = 30
REQUEST = Shape[Request]("request", Annotated[Request, Field(discriminator="kind")])


@dataclass(frozen=True, slots=True)
class Entry:
    position: int
    id: str
    """It is the message's id in the graph and the transcript, and the response id of the turn that it opens."""
    request: Request
    steers: bool

    @classmethod
    def unstored(cls, entry_id: str, request: Request) -> Self:
        """Makes an entry for a message that has no row in the inbox."""
        return cls(0, entry_id, request, steers=False)


@dataclass(frozen=True, slots=True)
class Answer:
    """Holds the outcome of the entries that one turn served, and the reply to send."""

    entries: Sequence[Entry]
    ended: TurnEnded
    reply: Outbound | None = None


@dataclass(frozen=True, slots=True)
class Start:
    """Holds what the runner needs to know before it serves an entry."""

    attempt: int
    """Counts the processes that have begun the entry. It is 0 while the entry waits behind an approval."""
    paused: Approval | None
    model: str | None = None


class Inbox:
    def __init__(self, database: Database, presence: Presence, sessions: Sessions) -> None:
        self._database = database
        self._presence = presence
        self._sessions = sessions

    async def accept(self, entry_id: str, request: Request, steers: bool) -> Entry | None:
        return await self._database.write(lambda db: self.add(db, entry_id, request, steers))

    def add(self, db: Connection, entry_id: str, request: Request, steers: bool = False) -> Entry | None:
        """Store a message, unless its id was seen before."""
        if not mark_seen(db, request):
            return None
        insert = "INSERT INTO inbox (id, session, chat, message, steers, owner) VALUES (?, ?, ?, ?, ?, ?)"
        thread, chat = str(request.thread), str(request.origin.key)
        row = (entry_id, thread, chat, REQUEST.encode(request), int(steers), self._presence.name)
        (position,) = db.execute(f"{insert} RETURNING position", row).fetchone()
        return Entry(position, entry_id, request, steers)

    def close(self, db: Connection, answer: Answer) -> None:
        if answer.reply:
            outbox.put(db, answer.reply)
        db.executemany("DELETE FROM inbox WHERE position = ?", [(entry.position,) for entry in answer.entries])

    async def has_seen(self, request: Request) -> bool:
        query = "SELECT 1 FROM seen WHERE account = ? AND message_id = ?"
        identity = (request.origin.key.channel_key(), request.id)
        return bool(await self._database.read(lambda db: db.execute(query, identity).fetchone()))

    async def begin(self, entry: Entry, counted: bool) -> Start | None:
        """Count an attempt at the entry. Returns None if it is gone, or another process is ahead in its thread."""
        request = entry.request

        def count(db: Connection) -> Start | None:
            paused = approvals.of_thread(db, request.thread)
            if paused and not isinstance(request, ApprovalAnswer):
                return Start(0, paused)
            if not paused and self._waits_for_another(db, entry):
                return None
            raised = "UPDATE inbox SET attempts = attempts + ? WHERE position = ? RETURNING attempts"
            if not (row := db.execute(raised, (int(not counted), entry.position)).fetchone()):
                return None
            (attempt,) = row
            if attempt == 1 and not counted and not paused:  # A resumed turn must keep its checkpoint.
                self._sessions.catch_up(db, request.thread)
            return Start(attempt, paused, chosen_model(db, request.origin.key))

        return await self._database.write(count, about=request.thread)

    async def adopt(self, session: str | None = None) -> list[Entry]:
        """Take over the entries of dead processes, in one session or in all."""
        scope, values = ("session = ?", (session,)) if session else ("1 = 1", ())

        def take(db: Connection) -> list[Entry]:
            owners = {owner for (owner,) in db.execute(f"SELECT DISTINCT owner FROM inbox WHERE {scope}", values)}
            taken = f"UPDATE inbox SET owner = ? WHERE owner = ? AND {scope} RETURNING position, id, message, steers"
            rows = [
                row
                for owner in owners - {self._presence.name}
                if not self._presence.is_alive(owner)
                for row in db.execute(taken, (self._presence.name, owner, *values)).fetchall()
            ]
            return [Entry(at, id_, REQUEST.decode(body), bool(steers)) for at, id_, body, steers in sorted(rows)]

        return await self._database.write(take)

    async def forget_old_ids(self) -> None:
        cutoff = time.time() - SEEN_DAYS * 86400
        await self._database.write(lambda db: db.execute("DELETE FROM seen WHERE at < ?", (cutoff,)).rowcount)

    def _waits_for_another(self, db: Connection, entry: Entry) -> bool:
        ahead = "SELECT 1 FROM inbox WHERE session = ? AND position < ? AND owner <> ? LIMIT 1"
        return bool(db.execute(ahead, (str(entry.request.thread), entry.position, self._presence.name)).fetchone())


def mark_seen(db: Connection, request: Request) -> bool:
    """Record the request's id, and return whether it was new."""
    identity = (request.origin.key.channel_key(), request.id, time.time())
    return bool(db.execute("INSERT INTO seen VALUES (?, ?, ?) ON CONFLICT DO NOTHING", identity).rowcount)
