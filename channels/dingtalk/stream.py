"""Reads DingTalk's Stream connection. The SDK is not used: it blocks the event loop, and ignores cancellation."""

from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

from ..chat.adapter import ChannelDown
from ..chat.token_api import json_object
from .api import MESSAGES_TOPIC, Api

PING_SECONDS = 30
FRAME_BYTES = 4 * 2**20 + 1  # aiohttp refuses a frame of exactly this size.

Store = Callable[[dict[str, Any]], Awaitable[None]]


async def read_stream(api: Api, connected: Callable[[], None], store: Store) -> None:
    """Serves one connection. A message is acknowledged once `store` has returned for it."""
    with api.connecting():
        address = await api.stream_address()
        async with api.session.ws_connect(address, heartbeat=PING_SECONDS, max_msg_size=FRAME_BYTES) as socket:
            connected()
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    await _answer(socket, json_object(message.data), store)
    raise ChannelDown("The connection to DingTalk ended.")


async def _answer(socket: aiohttp.ClientWebSocketResponse, frame: dict[str, Any], store: Store) -> None:
    headers = frame.get("headers") or {}
    topic, code, data = headers.get("topic"), 200, '{"response": null}'
    if topic == "disconnect":
        raise ChannelDown("DingTalk asked for a new connection.")
    if topic == MESSAGES_TOPIC:
        await store(json_object(frame.get("data", "")))
    elif frame.get("type") == "SYSTEM":  # A ping wants its own data back.
        data = frame.get("data")
    else:
        code = 404
    answered = {"messageId": headers.get("messageId"), "contentType": "application/json"}
    await socket.send_json({"code": code, "headers": answered, "message": "OK" if code == 200 else "", "data": data})
