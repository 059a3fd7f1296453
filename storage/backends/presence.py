"""Which of the processes that share a store are alive."""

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
        """Call it inside the database's work."""
        ...


class LockPresence:
    """Every method blocks. The system frees a dead process's lock."""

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
    """Two gateways on one data folder would both deliver each reply."""
    lock = FileLock(folder / "gateway.lock", thread_local=False)
    try:
        await asyncio.to_thread(lock.acquire, blocking=False)
    except Timeout:
        raise ConfigError(f"Another gateway is running on the data folder {folder.parent}.") from None
    try:
        yield
    finally:
        await asyncio.to_thread(lock.release)
