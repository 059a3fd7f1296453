"""Stops a turn, but only at points where that leaves its history whole."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress

from .errors import TurnStopped


class Stop:
    def __init__(self) -> None:
        self.requested = False
        self._scopes: set[asyncio.Timeout] = set()

    def request(self) -> None:
        self.requested = True
        while self._scopes:
            self._scopes.pop().reschedule(0)

    @asynccontextmanager
    async def scope(self) -> AsyncGenerator[None]:
        """Cancels the enclosed work on request and raises `TurnStopped`, leaving the task itself alive."""
        if self.requested:
            raise TurnStopped("Stopped.")
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._scopes.add(scope)
                yield
        except TimeoutError:
            if scope.expired():
                raise TurnStopped("Stopped.") from None
            raise
        finally:
            self._scopes.discard(scope)

    @asynccontextmanager
    async def slot(self, slots: asyncio.Semaphore) -> AsyncGenerator[None]:
        """Holds one of the slots. Stopped work only has to tidy up, so it goes on without one."""
        held = False
        try:
            with suppress(TurnStopped):
                async with self.scope():
                    held = await slots.acquire()
            yield
        finally:
            if held:
                slots.release()
