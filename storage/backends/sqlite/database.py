"""Uses one SQLite connection from a thread of its own."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from filelock import FileLock

from ....core.errors import StorageError
from ..database import Connection, delete_old_checkpoints
from ..dialects import steps_after
from ..schema import STEPS

T = TypeVar("T")
BUSY_SECONDS = 30


class SqliteDatabase:
    """Work runs in the order it was asked for. A transaction also excludes every other process's writes."""

    connection: sqlite3.Connection

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "database")

    @classmethod
    async def open(cls, path: Path) -> Self:
        database = cls(path)
        await database.call(database._connect)
        return database

    async def close(self) -> None:
        await self.call(self.connection.close)
        self._thread.shutdown(wait=False)

    async def call(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(f"The data folder {self._path.parent} cannot be used: {error}") from error

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self.call(lambda: work(self.connection))

    async def write(self, work: Callable[[Connection], T], *, about: object = None, flushed: bool = False) -> T:
        return await self.call(lambda: self._flushed(work) if flushed else self._transaction(work))

    def prune_checkpoints(self, db: Connection, thread: str, keep: int) -> None:
        delete_old_checkpoints(db, ("checkpoints", "writes"), thread, keep)

    def _transaction(self, work: Callable[[Connection], T]) -> T:
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            return work(self.connection)

    def _flushed(self, work: Callable[[Connection], T]) -> T:
        self.connection.execute("PRAGMA synchronous=FULL")
        try:
            return self._transaction(work)
        finally:
            self.connection.execute("PRAGMA synchronous=NORMAL")

    def _connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait for its lock when it changes the journal mode.
        with FileLock(self._path.with_suffix(".lock")):
            if not self._path.exists():
                self._path.touch(0o600)
            self.connection = sqlite3.connect(self._path, timeout=BUSY_SECONDS, isolation_level="IMMEDIATE")
            self.connection.execute("PRAGMA journal_mode=WAL")
            self.connection.execute("PRAGMA synchronous=NORMAL")
            self._transaction(self._upgrade)

    def _upgrade(self, db: Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        for number, step in steps_after(version, STEPS, str(self._path)):
            for statement in step.statements("sqlite"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version={number}")
