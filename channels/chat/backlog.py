"""Follows the messages that were received from a platform and are not yet in the inbox."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from .adapter import Host, Incoming
from .intake import Intake

MAX_WAITING = 5000
PATIENCE_SECONDS = 0.2
"""Most messages reach the inbox within this time, and so need not be stored twice."""


class Backlog:
    """A platform cannot wait for a download, so a slow message is stored as it came, and can then be confirmed."""

    def __init__(self, host: Host, intake: Intake) -> None:
        self._host, self._intake = host, intake
        self._chats = WeakValueDictionary[str, asyncio.Lock]()
        self._waiting: set[str] = set()
        self._unstored: dict[str, Any] = {}
        self._all_stored = asyncio.Event()
        self._storing = asyncio.Lock()

    def add(self, message: Incoming, updates: Any, *, is_held: bool = False) -> None:
        if message.id not in self._waiting:  # After a crash, a held message may come from the platform too.
            self._waiting.add(message.id)
            if not is_held:
                self._unstored[message.id] = updates
                self._all_stored.clear()
            self._intake.start(self._pass_on(message))

    async def store(self) -> None:
        """Returns once a crash would lose none of the messages, and there is room for more."""
        if self._unstored:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self._all_stored.wait()
            except TimeoutError:
                async with self._storing:
                    await self._host.hold(dict(self._unstored))
                    self._unstored.clear()
        await self._intake.wait_until_below(MAX_WAITING)

    async def _pass_on(self, message: Incoming) -> None:
        async with self._chats.setdefault(message.chat_id, asyncio.Lock()):
            await self._host.receive(message)
        async with self._storing:
            is_held = self._unstored.pop(message.id, None) is None
        if not self._unstored:
            self._all_stored.set()
        if is_held:
            await self._host.release(message.id)
        self._waiting.remove(message.id)
