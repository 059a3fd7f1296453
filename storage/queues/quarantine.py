"""Moves a queued row that cannot be read to the table `damaged`, so that it holds up no other work and is not lost."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..backends.database import Connection, Database
from ..codec import Unreadable

log = logging.getLogger(__name__)
T = TypeVar("T")
_COLUMNS = {"request": ("inbox", "message"), "approval": ("approvals", "approval"), "reply": ("outbox", "message")}


class Quarantining:
    """A database whose work is tried again once an unreadable row is out of its way."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.prune_checkpoints = database.prune_checkpoints

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._retrying(lambda: self._database.read(work))

    async def write(self, work: Callable[[Connection], T], *, about: object = None, flushed: bool = False) -> T:
        return await self._retrying(lambda: self._database.write(work, about=about, flushed=flushed))

    async def _retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt()
            except Unreadable as error:
                if not await self._database.write(lambda db, error=error: _move(db, error)):
                    raise
                log.error("%s It was moved to the database's table 'damaged'.", error)


def _move(db: Connection, error: Unreadable) -> bool:
    table, column = _COLUMNS[error.shape]
    sessions = db.execute(f"DELETE FROM {table} WHERE {column} = ? RETURNING session", (error.text,)).fetchall()
    rows = [(table, session, error.text, time.time()) for (session,) in sessions]
    db.executemany("INSERT INTO damaged (source, session, content, at) VALUES (?, ?, ?, ?)", rows)
    return bool(rows)
