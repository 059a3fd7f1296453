"""Deletes a session, with the work that is under way in it and the jobs that would bring it back."""

import asyncio

from ..core.errors import SessionBusy, StorageError
from ..core.session_key import SessionKey
from .dependencies import TurnDependencies
from .queue.session_queue import SessionQueue

ATTEMPTS = 150
PAUSE_SECONDS = 0.1


async def delete_session(key: SessionKey, deps: TurnDependencies, queue: SessionQueue) -> None:
    """Raises `SessionBusy` if a turn does not stop in time, or `StorageError`. The session then keeps its history."""
    removed = []
    try:
        for attempts_left in reversed(range(ATTEMPTS)):
            await queue.stop(key, waiting_too=True)
            # A turn may add a job until it has stopped, so they are looked for at every attempt.
            if jobs := [job for job in (await deps.jobs.read()).jobs if job.origin.key == key]:
                await deps.jobs.change({job.id: lambda _: None for job in jobs})
                removed += jobs
            try:
                return await deps.store.erase_session(key)
            except SessionBusy:
                if not attempts_left:
                    raise
            await queue.recover()  # The turn may belong to a process that has died.
            await asyncio.sleep(PAUSE_SECONDS)
    except (SessionBusy, StorageError):
        for job in removed:
            await deps.jobs.add(job)
        raise
