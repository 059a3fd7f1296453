"""Runs a job in batches in the background, while searches wait only briefly for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context

from ...core.errors import MemoryUnavailable, StorageError

log = logging.getLogger(__name__)
RETRY_SECONDS = 30


class Worker:
    def __init__(self, batch: Callable[[], Awaitable[bool]]) -> None:
        """`batch` returns True if it has left work for another batch."""
        self._batch = batch
        self._task: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._next_round: asyncio.Future[None] | None = None
        """It is resolved once all the work that existed when it was asked for is done."""
        self._is_closed = False
        self.failure = ""

    def start_in(self, seconds: float) -> None:
        if not (self._timer or self._is_closed):
            self._timer = asyncio.get_running_loop().call_later(seconds, self.start, context=Context())

    def start(self) -> asyncio.Future[None]:
        if self._timer:
            self._timer.cancel()
        self._timer, self._next_round = None, self._next_round or asyncio.Future()
        if not self._is_closed and (not self._task or self._task.done()):
            # An empty context keeps the work apart from the turn that happened to ask for it.
            self._task = asyncio.create_task(self._run(), context=Context())
        return self._next_round

    async def finish(self, seconds: float | None) -> bool:
        """Starts the work now, and tells whether it was all done in time. It goes on if it was not."""
        done, task = self.start(), self._task
        if task:
            await asyncio.wait([done, task], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and not task.cancelled():
                task.result()  # An unexpected error is the caller's to report.
        return done.done()

    async def close(self) -> None:
        self._is_closed = True
        if self._timer:
            self._timer.cancel()
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        try:
            while done := self._next_round:
                self._next_round = None
                while await self._batch():
                    self.failure = ""
                self.failure = ""
                done.set_result(None)
        except (StorageError, MemoryUnavailable) as error:
            if str(error) != self.failure:
                log.warning("Past conversations cannot be indexed for now: %s", error)
            self.failure = str(error)
            self.start_in(RETRY_SECONDS)
