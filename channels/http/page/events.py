"""Streams everything that happens in one session, whoever began it."""

import asyncio
from collections.abc import Iterable

from aiohttp import web

from ....core.errors import VikingError
from ....core.events import TurnEnded
from ....core.session_key import SessionKey
from ....storage.sessions.transcript_lines import timestamp
from .. import sse
from ..api import Api
from ..responses import SessionEvent
from ..session_names import SESSION_PATH
from ..wire import Route, abort_connection
from .chats import PageChatRoutes
from .live import Frame, LiveTurns, Watcher
from .log import LogRoutes


class EventRoutes:
    def __init__(self, api: Api) -> None:
        self._api, self._live = api, LiveTurns()
        api.bus.observers.append(self._live.observe)

    def close(self) -> None:
        """Ends the open streams, which the server would otherwise wait for."""
        self._api.bus.observers.remove(self._live.observe)
        self._live.close()

    def routes(self) -> list[Route]:
        """Includes the other routes that follow or disturb running turns."""
        return [
            Route("GET", f"{SESSION_PATH}/events", self.events, response=SessionEvent, streams=True),
            *LogRoutes(self._api, self._live).routes(),
            *PageChatRoutes(self._api, self._live).routes(),
        ]

    async def events(self, request: web.Request) -> web.StreamResponse:
        """Replay the session's running turn, then follow every turn."""
        key = await self._api.session_key(request)
        await self._forget_lost_turn(key)
        response = web.StreamResponse(headers=sse.HEADERS)
        with self._live.watch(key) as (so_far, watcher):
            try:
                await response.prepare(request)
                chunk = _encoded([*so_far, ("ready", {})])
                while chunk:
                    async with asyncio.timeout(sse.MAX_STALL_SECONDS):
                        await response.write(chunk)
                    chunk = await self._next(request, key, watcher)
            except (ConnectionError, TimeoutError, VikingError):
                # The reader is gone or no longer admitted. If it comes back, it is told why.
                abort_connection(request)
        return response

    async def _next(self, request: web.Request, key: SessionKey, watcher: Watcher) -> bytes | None:
        """Returns the next bytes, or None to end the stream. A reader that fell behind reconnects to catch up."""
        try:
            async with asyncio.timeout(0 if self._live.closed else sse.KEEP_ALIVE_SECONDS):
                await watcher.changed.wait()
        except TimeoutError:
            if self._live.closed or await self._api.session_key(request) != key:  # The session was deleted.
                return None
            await self._forget_lost_turn(key)
            return sse.KEEP_ALIVE
        return None if watcher.unread.overflowed else _encoded(watcher.take()) or sse.KEEP_ALIVE

    async def _forget_lost_turn(self, key: SessionKey) -> None:
        """Ends a turn that is no longer running: one that goes on after being postponed reports no second end."""
        turn = self._live.running.get(key)
        if turn and not await self._api.bus.queue.is_busy(key) and self._live.running.get(key) is turn:
            self._live.observe(turn.message, TurnEnded("answered"))


def _encoded(frames: Iterable[Frame]) -> bytes:
    now = timestamp()
    return b"".join(sse.frame(SessionEvent(event=name, data=data, timestamp=now)) for name, data in frames)
