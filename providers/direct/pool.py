"""Keeps HTTP connections open between calls, in one pool per event loop. A pool closes with its loop at the latest."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cache

import aiohttp

from ...core.system.proxies import proxy_for_model
from ...core.system.proxy_connector import ProxyConnector

CONNECT_SECONDS = 30
KEEPALIVE_SECONDS = 60

# This set keeps a session from being garbage-collected before `_keep_session` has closed it.
_open_sessions: set[aiohttp.ClientSession] = set()


class Pool:
    """Connections to the server at `url`, through the proxy that the environment names for it.

    A failed connection raises `aiohttp.ClientError` or `TimeoutError`, whose text never holds the proxy's password.
    """

    def __init__(self, url: str, keepalive: float | None) -> None:
        self._url = url
        self._keepalive = KEEPALIVE_SECONDS if keepalive is None else keepalive
        self._held: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, AsyncGenerator]] = {}

    async def session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if loop not in self._held:
            for ended in [other for other in list(self._held) if other.is_closed()]:
                self._held.pop(ended, None)
            keeper = _keep_session(self._url, self._keepalive)
            self._held[loop] = (await anext(keeper), keeper)
        return self._held[loop][0]

    async def close(self) -> None:
        if held := self._held.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()


async def _keep_session(url: str, keepalive: float) -> AsyncGenerator[aiohttp.ClientSession]:
    """This is a generator, because asyncio finalises those when they are dropped and when the loop shuts down."""
    proxy = cache(lambda: proxy_for_model(url))
    session = aiohttp.ClientSession(
        connector=ProxyConnector(lambda _: proxy(), limit=0, keepalive_timeout=keepalive),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
    )
    _open_sessions.add(session)
    try:
        yield session
    finally:
        await session.close()
        _open_sessions.discard(session)
