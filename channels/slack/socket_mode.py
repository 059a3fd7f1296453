"""Receives events over Socket Mode. The SDK's client is not used: it reconnects for ever, even with a revoked token."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
from pydantic import BaseModel, ValidationError

from ..chat.adapter import ChannelDown, ChannelRefused, Host
from ..chat.intake import Intake
from .api import Api

log = logging.getLogger(__name__)
PING_SECONDS = 20
REFRESH_SECONDS = 1
"""Two routine connections are at least this far apart."""
MAX_UNACKNOWLEDGED = 500


class Envelope(BaseModel):
    type: str = ""
    envelope_id: str = ""
    reason: str = ""
    payload: dict[str, Any] = {}


class SocketMode:
    def __init__(self, api: Api, take: Callable[[Envelope, Host], Awaitable[None]]) -> None:
        self._api, self._take = api, take
        self._socket: aiohttp.ClientWebSocketResponse
        self._intake = Intake("Slack")

    async def run(self, host: Host) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            began = clock()
            self._socket = await self._api.open_socket(PING_SECONDS)
            async with self._socket:
                reason = await self._read(host)
            if reason == "link_disabled":
                raise ChannelRefused("Socket Mode is turned off in the Slack app's settings.")
            if reason not in ("warning", "refresh_requested"):
                raise ChannelDown(f"The connection to Slack ended ({reason}).")
            await asyncio.sleep(began + REFRESH_SECONDS - clock())

    async def close(self) -> None:
        await self._intake.close()

    async def _read(self, host: Host) -> str:
        """Returns why the connection is over."""
        async for frame in self._socket:
            if frame.type is not aiohttp.WSMsgType.TEXT:
                continue
            try:
                envelope = Envelope.model_validate_json(frame.data)
            except ValidationError:
                log.warning("Slack sent a frame that is not an envelope.")
                continue
            if envelope.type == "disconnect":
                return envelope.reason
            if envelope.type == "hello":
                host.connected()
            elif len(self._intake) >= MAX_UNACKNOWLEDGED:
                log.warning("%d Slack events are waiting. One more is left for Slack to resend.", MAX_UNACKNOWLEDGED)
            elif envelope.envelope_id:
                self._intake.start(self._handle(envelope, host))
        return f"code {self._socket.close_code}"

    async def _handle(self, envelope: Envelope, host: Host) -> None:
        """Left unacknowledged, a message is sent again, and a press or a command shows its sender an error."""
        await self._take(envelope, host)
        with suppress(aiohttp.ClientError, ConnectionError):  # If Slack sends it again, its id is already stored.
            await self._socket.send_json({"envelope_id": envelope.envelope_id})
