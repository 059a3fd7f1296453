"""Deletes a session from outside the process that may be serving it, without starting an agent."""

import asyncio
from contextlib import suppress

from ...bus.deletion import ATTEMPTS, PAUSE_SECONDS, remove_jobs
from ...config.root import Config
from ...core.errors import SessionBusy
from ...core.session_key import SessionKey
from ...storage.retention.cleaning import delete_saved_files
from ...storage.retention.mentions import mentioned_by
from ...storage.store import Store
from ...workspace.snapshots.snapshots import GitSnapshots
from ..bootstrap.schedules import job_store


async def delete_stored_session(config: Config, store: Store, key: SessionKey) -> None:
    """Raises `SessionBusy` if a turn does not stop in time. The session then keeps its history and its jobs."""
    files = await _erase(store, key)
    if await remove_jobs(job_store(config, store.transcripts.data_files), key):
        files |= await _erase(store, key)  # One of them may have fired in the meantime.
    await GitSnapshots(config.paths, recording=False).delete(key)
    await delete_saved_files(store, config.paths, files)


async def _erase(store: Store, key: SessionKey) -> set[bytes]:
    """Returns the ids of the files that the session mentioned."""
    files: set[bytes] = set()
    for _ in range(ATTEMPTS):
        files |= await mentioned_by(store, key)
        await store.inbox.stop(key, waiting_too=True)
        if not store.is_shared:  # With Postgres, the owner of an entry need not be the gateway that runs it.
            await store.inbox.abandon(key)
        with suppress(SessionBusy):
            await store.erase_session(key)
            return files
        await asyncio.sleep(PAUSE_SECONDS)
    raise SessionBusy(f"{key} has a turn that has not stopped yet. Try again while a gateway is running.")
