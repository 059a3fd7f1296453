"""Finds the messages that came while we had no gateway session. Discord replays events only within a session."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta
from typing import Any

from ..chat.adapter import DeliveryFailed, Host
from .rest import MESSAGES, Rest

log = logging.getLogger(__name__)
CATCH_UP_CHATS = 25
CATCH_UP_MESSAGES = 100
CATCH_UP_HOURS = 24
Message = dict[str, Any]


async def missed_messages(rest: Rest, host: Host) -> list[Message]:
    """Lists each chat's oldest first. A bot cannot list its direct chats, so only known chats are checked."""
    chats = await host.recent_chats(CATCH_UP_CHATS)
    return [each for missed in await asyncio.gather(*(_missed(rest, host, chat) for chat in chats)) for each in missed]


async def _missed(rest: Rest, host: Host, chat: str) -> list[Message]:
    try:
        page = await rest.call("GET", MESSAGES, chat, params={"limit": CATCH_UP_MESSAGES})
        oldest = datetime.now(UTC) - timedelta(hours=CATCH_UP_HOURS)
        missed = [it for it in await _unseen(page, host, chat) if datetime.fromisoformat(it["timestamp"]) > oldest]
        if not missed:
            return []
        # Unlike an event, a fetched message does not name its server.
        guild = (await rest.call("GET", "/channels/{channel_id}", chat)).get("guild_id")
    except DeliveryFailed as failure:
        log.warning("Discord chat %s could not be checked for missed messages: %s", chat, failure)
        return []
    return [message | {"guild_id": guild} for message in reversed(missed)]


async def _unseen(newest_first: list[Message], host: Host, chat: str) -> list[Message]:
    """Lists those after the last one that we stored. If we stored none, another program may have answered them."""
    for count, message in enumerate(newest_first):
        if not message["author"].get("bot") and await host.has_seen(chat, message["id"]):
            return [each for each in newest_first[:count] if not each["author"].get("bot")]
    return []
