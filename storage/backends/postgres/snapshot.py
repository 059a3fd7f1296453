"""Reads a Postgres database as it was at one moment, while gateways go on writing to it."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import psycopg

from ....config.paths import DataPaths
from ....core.errors import StorageError
from ..schema import STEPS
from .database import PostgresConnection, PostgresDatabase, unusable
from .store import SharedStore

T = TypeVar("T")


class _Snapshot(PostgresDatabase):
    """Runs all work in one read-only transaction. If its connection breaks, the work fails and is not retried."""

    def __init__(self, database: PostgresDatabase) -> None:
        super().__init__(database.conninfo, database.takeover_seconds, database.data_folder)
        self._busy = threading.Lock()

    def _run(self, work: Callable[[PostgresConnection], T], begin: Callable[[PostgresConnection], None] | None) -> T:
        try:
            with self._busy:
                if not self._connections:
                    self._connect(None).raw.execute(
                        "SET idle_in_transaction_session_timeout = 0; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                    )
                (self._local.connection,) = self._connections
                return work(self._local.connection)
        except psycopg.Error as error:
            raise unusable(error) from None


@asynccontextmanager
async def open_snapshot(database: PostgresDatabase, paths: DataPaths) -> AsyncGenerator[SharedStore]:
    """Never upgrades the schema, because a backup is what lets the operator go back."""
    snapshot = _Snapshot(database)
    try:
        query = "SELECT max(version) FROM vikinggraph_schema"
        if await snapshot.read(lambda db: db.execute(query).fetchone()) != (len(STEPS),):
            raise StorageError("The database is another release's. Back it up with that release, or with pg_dump.")
        yield SharedStore(snapshot, paths, keep_checkpoints=1)
    finally:
        await asyncio.to_thread(snapshot.close)
