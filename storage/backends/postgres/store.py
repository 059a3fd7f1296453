"""Assembles the store from its Postgres parts."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from ....config.paths import DataPaths
from ...sessions.transcripts import Transcripts
from ...store import Store
from .checkpoints import PostgresCheckpoints
from .database import PostgresDatabase
from .files import PostgresFiles
from .inbox import SharedInbox
from .job_queue import JobQueue
from .schema import upgrade
from .signals import Signals


class SharedStore(Store):
    is_shared = True

    def __init__(self, database: PostgresDatabase, paths: DataPaths, keep_checkpoints: int) -> None:
        self.signals = Signals(database)
        transcripts = Transcripts(paths.sessions, PostgresFiles(database, paths.root))
        super().__init__(database, PostgresCheckpoints(database), self.signals, transcripts, keep_checkpoints)
        self.inbox = self.shared_inbox = SharedInbox(database, self.signals, self.sessions)
        self.queue = JobQueue(database, self.signals)


@asynccontextmanager
async def open_shared_store(
    database: PostgresDatabase, paths: DataPaths, keep_checkpoints: int = 1
) -> AsyncGenerator[SharedStore]:
    try:
        await asyncio.to_thread(upgrade, database)
        yield SharedStore(database, paths, keep_checkpoints)
    finally:
        await asyncio.to_thread(database.close)
