"""Runs singletons: work that exactly one of the gateways on a database must do, such as a chat account."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Self

from ...core.errors import StorageError, Superseded
from ...storage.backends.postgres.store import SharedStore
from .background import in_background

log = logging.getLogger(__name__)
MAX_SINGLETONS = 10_000
Singleton = Callable[[], AbstractAsyncContextManager[None]]


class Singletons:
    """Each singleton is a job that never ends, with a second one waiting behind its lock."""

    def __init__(self, store: SharedStore, takeover_seconds: float) -> None:
        self._store, self._takeover_seconds = store, takeover_seconds
        self._work: dict[str, Singleton] = {}
        self._held: dict[str, asyncio.Task[None]] = {}
        self._queues: list[str] = []

    @asynccontextmanager
    async def running(self) -> AsyncGenerator[Self]:
        async with self._store.queue.worker("duty", self._run_job, self._queues, MAX_SINGLETONS):
            yield self

    @asynccontextmanager
    async def offering(self, name: str, work: Singleton) -> AsyncGenerator[None]:
        """While the block lasts, this gateway does the work whenever no other does."""
        job = f"duty-{hashlib.sha256(name.encode()).hexdigest()[:16]}"  # A channel's key can hold a part of its token.
        self._work[job] = work
        self._queues.append(job)
        try:
            async with in_background(self._keep_offering(job)):
                yield
        finally:
            del self._work[job]
            self._queues.remove(job)
            if holding := self._held.get(job):
                holding.cancel()
                await asyncio.wait([holding])

    async def _keep_offering(self, job: str) -> None:
        while True:
            with suppress(StorageError):
                await self._store.queue.offer_singleton(job)
            await asyncio.sleep(self._takeover_seconds / 5)

    async def _run_job(self, duty: str) -> None:  # Stored jobs pass their name as `duty`.
        if work := self._work.get(duty):  # A reload may have withdrawn it since the job was fetched.
            async with asyncio.TaskGroup() as group:
                self._held[duty] = group.create_task(self._hold(work))

    async def _hold(self, work: Singleton) -> None:
        async with work():
            await _until_lost(self._store, self._takeover_seconds)
        log.warning(
            "This gateway has lost touch with the database, and leaves its accounts and schedules to the others"
        )


async def _until_lost(store: SharedStore, takeover_seconds: float) -> None:
    """Ends when the job has been taken over, or may have been."""
    with suppress(TimeoutError):
        async with asyncio.timeout(takeover_seconds) as limit:
            while True:
                try:
                    await store.database.write(lambda db: None)
                    limit.reschedule(asyncio.get_running_loop().time() + takeover_seconds)
                except Superseded:
                    return
                except StorageError as error:
                    log.debug("%s", error)
                await asyncio.sleep(takeover_seconds / 10)
