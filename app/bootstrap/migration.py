"""Opens both stores for a migration, once nothing else is using them."""

import asyncio
import shutil
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...config.paths import DataPaths
from ...config.root import Config
from ...core.errors import BadInput, ConfigError, StorageError
from ...storage.backends.presence import only_gateway
from ...storage.migration import Inventory, Progress, migrate
from ...storage.sessions.transcripts import Transcripts
from ...storage.store import open_local_store
from .storage import postgres_database


async def copy_store(config: Config, into_postgres: bool, overwrite: bool, progress: Progress) -> Inventory | None:
    if not config.bot.gateway.database_url:
        raise ConfigError("Set bot.gateway.database_url to the Postgres database first.")
    paths, database = config.paths, postgres_database(config)
    from ...storage.backends.postgres.store import open_shared_store

    async with AsyncExitStack() as stack:
        shared = await stack.enter_async_context(open_shared_store(database, paths))
        if await shared.queue.has_workers():
            raise BadInput("A gateway is using the database. Stop all of them first.")
        if await asyncio.to_thread((paths.run / "gateway.lock").exists):
            await stack.enter_async_context(only_gateway(paths.run))
        try:
            if not into_postgres:
                local = await stack.enter_async_context(open_local_store(paths))
                return await migrate(shared, local, paths, overwrite, progress)
            scratch = await asyncio.to_thread(_snapshot, paths, Path(stack.enter_context(TemporaryDirectory())))
            local = await stack.enter_async_context(open_local_store(scratch))
            local.transcripts = Transcripts(paths.sessions)
            return await migrate(local, shared, paths, overwrite, progress)
        except OSError as error:
            raise StorageError(f"The data folder cannot be read: {error}") from error


def _snapshot(paths: DataPaths, scratch: Path) -> DataPaths:
    """Merely opening SQLite's file can change it, so a copy is opened."""
    for path in (paths.database, paths.database.with_name(f"{paths.database.name}-wal")):
        if path.exists():
            shutil.copy(path, scratch)
    return replace(paths, root=scratch)
