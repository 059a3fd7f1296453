"""Tells which of the processes that share a store are alive."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from ...core.errors import ConfigError
from ...core.messages import new_id


class Presence(Protocol):
    @property
    def name(self) -> str: ...

    def is_alive(self, name: str) -> bool:
        """Does blocking I/O: call it inside a database read or write."""
        ...


class LockPresence:
    """Holds a file lock, which the system frees when the process dies. Every method does blocking I/O."""

    def __init__(self, folder: Path) -> None:
        self.name = new_id()
        self._folder = folder
        self._held = self._lock(self.name)

    def arrive(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._held.acquire()

    def leave(self) -> None:
        self._held.release()
        Path(self._held.lock_file).unlink(missing_ok=True)

    def is_alive(self, name: str) -> bool:
        lock = self._lock(name)
        try:
            with lock.acquire(blocking=False):
                pass
        except Timeout:
            return True
        Path(lock.lock_file).unlink(missing_ok=True)
        return False

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._folder / f"{name}.alive", thread_local=False)


@asynccontextmanager
async def only_gateway(folder: Path) -> AsyncGenerator[None]:
    """Refuses a second gateway on the data folder, because both would deliver each reply."""
    lock = FileLock(folder / "gateway.lock", thread_local=False)
    try:
        await asyncio.to_thread(lock.acquire, blocking=False)
    except Timeout:
        raise ConfigError(f"Another gateway is running on the data folder {folder.parent}.") from None
    try:
        yield
    finally:
        await asyncio.to_thread(lock.release)
