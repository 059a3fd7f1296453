"""Which of the processes that share a data folder are alive. The system frees a dead one's lock. All blocking."""

from pathlib import Path

from filelock import FileLock, Timeout

from ..core.messages import new_id


class Presence:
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
