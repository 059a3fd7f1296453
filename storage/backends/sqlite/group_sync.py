"""Makes commits survive a power cut, with one wait for the disk shared by all that commit at about the same time."""

import asyncio
import os
from pathlib import Path


class GroupSync:
    """Syncs SQLite's write-ahead log on a thread of its own, so that the database goes on working meanwhile.

    SQLite keeps no lock on that file, so opening and closing it here releases none.
    """

    def __init__(self, log: Path) -> None:
        self._unsynced = [log.parent, log]
        self._next: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def wait(self) -> None:
        """Return once everything that was committed before this call is on the disk. Raises `OSError`."""
        self._next = self._next or asyncio.create_task(self._sync())
        await asyncio.shield(self._next)

    async def _sync(self) -> None:
        async with self._one_at_a_time:
            self._next = None  # This sync may miss a later commit, which must wait for one of its own.
            await asyncio.to_thread(_sync_files, self._unsynced)
            self._unsynced = self._unsynced[-1:]  # The folder's entry for the log needs only one sync.


def _sync_files(paths: list[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
