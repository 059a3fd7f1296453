"""Keeps the Discord gateway session, which outlives each connection.

The SDK's socket does the handshake, heartbeats and decompression. `Client.connect` is not used: it reconnects without
a pause, forgets the session when a connection cannot be made, and caches every server that the bot is in.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from ...config.channels.discord import DiscordChannel
from ..chat.adapter import ChannelDown, ChannelRefused, DeliveryFailed
from .rest import BAD_TOKEN, Rest

CONNECT_SECONDS = 30
_EVENTS = ("READY", "RESUMED", "GUILD_CREATE", "MESSAGE_CREATE", "INTERACTION_CREATE")
_END_SESSION, _KEEP_SESSION = 1000, 4000  # These are WebSocket close codes.
_SESSION_OVER = (4007, 4009)
_REFUSALS = {
    4004: BAD_TOKEN,
    4011: "The bot is in so many servers that Discord demands sharding, which is not supported.",
    4013: "Discord does not know these `intents`. Remove the setting to use the default.",
    4014: "Discord disallows these `intents`. In the Developer Portal, under Bot, switch on Message Content Intent "
    "and any other privileged intent that `intents` asks for.",
}

OnEvent = Callable[[str, dict[str, Any]], Awaitable[None]]


class Gateway:
    def __init__(self, settings: DiscordChannel, rest: Rest) -> None:
        if not settings.gateway_url.lower().startswith(("ws://", "wss://")):
            raise ChannelRefused("`gateway_url` must start with wss:// or ws://.")
        self._rest, self._url = rest, URL(settings.gateway_url)
        self._intents = discord.Intents.none()
        self._intents.value = settings.intents
        self._session: str | None = None
        self._sequence: int | None = None
        self._resume_url: URL | None = None
        self._events: list[tuple[str, dict[str, Any]]] = []

    async def run(self, on_event: OnEvent) -> None:
        """Serve one connection. The next call resumes where this one ended."""
        try:
            await self._read(await self._connect(), on_event)
        except ReconnectWebSocket:
            raise ChannelDown("The connection to Discord ended.") from None
        except discord.ConnectionClosed as closed:
            if closed.code in _REFUSALS:
                raise ChannelRefused(_REFUSALS[closed.code]) from None
            raise ChannelDown(f"Discord closed the connection with code {closed.code}.") from None
        except DeliveryFailed as failure:
            raise ChannelDown(str(failure)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise ChannelDown(f"Discord's gateway could not be reached ({type(error).__name__}).") from None

    async def _connect(self) -> DiscordWebSocket:
        client = discord.Client(intents=self._intents)
        client.loop, client.http = asyncio.get_running_loop(), await self._rest.logged_in()
        client._connection.parsers = {event: partial(self._note, event) for event in _EVENTS}
        # If the session's own address cannot be reached, the next attempt uses the configured one.
        url, self._resume_url = self._resume_url or self._url, None
        async with asyncio.timeout(CONNECT_SECONDS):
            return await DiscordWebSocket.from_client(
                client,
                initial=True,
                gateway=url,
                resume=self._session is not None,
                session=self._session,
                sequence=self._sequence,
            )

    async def _read(self, socket: DiscordWebSocket, on_event: OnEvent) -> None:
        code = _KEEP_SESSION
        try:
            while True:
                await socket.poll_event()
                while self._events:
                    await on_event(*self._events.pop(0))
        except asyncio.CancelledError:
            code = _END_SESSION
            raise
        finally:
            if socket.session_id and socket.socket.close_code not in _SESSION_OVER:
                self._session, self._sequence, self._resume_url = socket.session_id, socket.sequence, socket.gateway
            else:
                self._session = self._sequence = None
            await socket.close(code)

    def _note(self, event: str, data: dict[str, Any]) -> None:
        self._events.append((event, data))
