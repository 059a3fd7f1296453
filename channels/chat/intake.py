"""Takes a platform's events in side by side, so that one chat's download holds up no other."""

import asyncio
import logging
import traceback
from collections.abc import Coroutine

log = logging.getLogger(__name__)


class Intake:
    """Its tasks outlive a connection, since the platform may not send their events again."""

    def __init__(self, platform: str) -> None:
        self._platform = platform
        self._tasks: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._ended)

    async def wait_until_below(self, limit: int) -> None:
        while len(self._tasks) >= limit:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A %s event could not be taken in: %s", self._platform, describe_safely(error))


def describe_safely(error: BaseException) -> str:
    """Gives only the error's type and location, since its text may hold a token, as Telegram's URLs do."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.filename}:{frame.lineno}."
