"""Runs singletons: work that exactly one of the gateways on a database must do, such as a chat account."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from ...core.errors import StorageError, Superseded
from ...storage.backends.postgres.store import SharedStore
from .background import in_background

log = logging.getLogger(__name__)
Singleton = Callable[[], AbstractAsyncContextManager[None]]


@asynccontextmanager
async def share_singletons(
    store: SharedStore, singletons: Mapping[str, Singleton], takeover_seconds: float
) -> AsyncGenerator[None]:
    """Each singleton is a job that never ends, with a second one waiting behind its lock."""
    # A channel's key can hold a part of its token.
    by_job = {f"duty-{hashlib.sha256(name.encode()).hexdigest()[:16]}": work for name, work in singletons.items()}

    async def hold(duty: str) -> None:  # Stored jobs pass their name as `duty`.
        async with by_job[duty]():
            await _until_lost(store, takeover_seconds)
        log.warning(
            "This gateway has lost touch with the database, and leaves its accounts and schedules to the others"
        )

    async def keep_offering() -> None:
        while True:
            with suppress(StorageError):
                for name in by_job:
                    await store.queue.offer_singleton(name)
            await asyncio.sleep(takeover_seconds / 5)

    async with store.queue.worker("duty", hold, [*by_job], len(by_job)), in_background(keep_offering()):
        yield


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
