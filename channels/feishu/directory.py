"""Looks up what an event does not say: people's names, and which groups are made of topics."""

import asyncio
import logging
from typing import Any

from ..chat.adapter import DeliveryDelayed, DeliveryFailed
from .api import Api, segment

log = logging.getLogger(__name__)
CACHE_ENTRIES = 5000
CACHE_SECONDS = 3600


class Directory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[str, tuple[float, dict[str, Any]]] = {}

    async def name(self, open_id: str) -> str:
        try:
            found = await self._look_up(f"contact/v3/users/{segment(open_id)}?user_id_type=open_id", "a sender's name")
        except DeliveryDelayed:  # A name is not worth delaying the message for.
            return ""
        return found.get("user", {}).get("name") or ""

    async def has_topics(self, chat_id: str) -> bool:
        """Call it for a message in a thread. Raises `DeliveryDelayed`, since a guess could pick the wrong session."""
        chat = await self._look_up(f"im/v1/chats/{segment(chat_id)}", "a group's mode")
        return not chat or chat.get("chat_mode") == "topic" or chat.get("group_message_type") == "thread"

    async def _look_up(self, path: str, what: str) -> dict[str, Any]:
        now = asyncio.get_running_loop().time()
        ends, found = self._known.get(path, (0, {}))
        if now < ends:
            return found
        try:
            found = await self._api.call("GET", path)
        except DeliveryDelayed:
            if not found:
                raise
        except DeliveryFailed as refusal:
            log.warning("Could not read %s; check the app's scopes. %s", what, refusal)
        self._known[path] = (now + CACHE_SECONDS, found)
        if len(self._known) > CACHE_ENTRIES:
            del self._known[next(iter(self._known))]
        return found
