"""Deletes a session, with its files, the work that is under way in it and the jobs that would bring it back."""

import asyncio
import logging
from contextlib import suppress

from ..core.errors import SessionBusy, StorageError
from ..core.jobs import Job
from ..core.ports.job_store import JobStore
from ..core.session_key import SessionKey
from ..storage.retention.cleaning import delete_saved_files
from ..storage.retention.mentions import mentioned_by
from .dependencies import TurnDependencies
from .queue.session_queue import SessionQueue

log = logging.getLogger(__name__)
ATTEMPTS = 150
PAUSE_SECONDS = 0.1


async def delete_session(key: SessionKey, deps: TurnDependencies, queue: SessionQueue) -> None:
    """Raises `SessionBusy` if a turn does not stop in time, or `StorageError`. The session then keeps its history."""
    files = await _erase(key, deps, queue)
    await deps.background.end_session(key)
    await deps.services.snapshots.delete(key)
    try:
        await delete_saved_files(deps.store, deps.paths, files)
    except (StorageError, OSError) as error:
        log.warning("A deleted session's files stay until their retention period ends: %s", error)


async def remove_jobs(jobs: JobStore, key: SessionKey) -> list[Job]:
    """Removes the session's scheduled jobs, and returns them."""
    if own := [job for job in (await jobs.read()).jobs if job.origin.key == key]:
        await jobs.change({job.id: lambda _: None for job in own})
    return own


async def _erase(key: SessionKey, deps: TurnDependencies, queue: SessionQueue) -> set[bytes]:
    """Returns the ids of the files that the session mentioned."""
    removed, files = [], await mentioned_by(deps.store, key)  # Stopping drops the waiting messages.
    try:
        for _ in range(ATTEMPTS):
            await queue.stop(key, waiting_too=True)
            # A turn may add a job until it has stopped, so they are looked for at every attempt.
            removed += await remove_jobs(deps.jobs, key)
            files |= await mentioned_by(deps.store, key)
            with suppress(SessionBusy):
                await deps.store.erase_session(key)
                return files
            await queue.recover()  # The turn may belong to a process that has died.
            await asyncio.sleep(PAUSE_SECONDS)
        raise SessionBusy("The session has a turn that has not stopped yet. Try again shortly.")
    except (SessionBusy, StorageError):
        for job in removed:
            await deps.jobs.add(job)
        raise
