"""Sends messages within QQ's rules, which allow a few replies to each message for a short time."""

import random
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..chat.adapter import DeliveryFailed, Origin
from ..chat.token_api import Unanswered
from .api import Api, Duplicate, TooFrequent, UnpromptedRefused, WindowClosed

GROUP = "group:"
"""A group's chat id starts with this. A direct chat has the person's id, as in VikingBot."""
CHATS_KEPT = 5000
_SEQUENCE_NUMBERS = range(1, 2**16)


@dataclass(slots=True)
class Chat:
    latest: str | None = None
    """It is the id of the chat's last message, for as long as that can be replied to."""
    unanswered: tuple[str, str, int] | None = None
    """It holds the key, question and sequence number of a reply that QQ may have taken without saying so."""
    has_missed: bool = False
    """It is true if a message could not be sent, and the chat has not been told yet."""


class Sender:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._chats: dict[str, Chat] = {}

    def chat(self, chat_id: str) -> Chat:
        self._chats[chat_id] = chat = self._chats.pop(chat_id, None) or Chat()
        if len(self._chats) > CHATS_KEPT:
            del self._chats[next(iter(self._chats))]
        return chat

    async def send(self, origin: Origin, body: dict[str, Any], key: str = "") -> str:
        """Replies to the question, else to the chat's last message, else writes unprompted.

        QQ alone decides when a window has closed, since its limits change and it is not always as strict as they say.
        """
        chat, path = self.chat(origin.key.chat_id), f"{chat_path(origin)}/messages"
        asked = origin.metadata.get("message_id") if origin.cause == "user" else None
        for question in filter(None, dict.fromkeys((asked, chat.latest))):
            with suppress(WindowClosed, TooFrequent):
                return await self._reply(chat, path, body, key, question)
        try:
            return (await self._api.call("POST", path, body)).get("id", "")
        except UnpromptedRefused as refusal:
            # Waiting in the outbox would hold up the answer to the next message until its window had closed too.
            chat.has_missed = True
            raise DeliveryFailed(f"{refusal} No reply window is open, and the chat takes only replies.") from None

    async def _reply(self, chat: Chat, path: str, body: dict[str, Any], key: str, question: str) -> str:
        """Uses a sequence number again only if QQ's answer was lost, so that QQ can drop the repeat."""
        earlier = chat.unanswered if key and chat.unanswered and chat.unanswered[:2] == (key, question) else None
        number = earlier[2] if earlier else random.choice(_SEQUENCE_NUMBERS)
        try:
            return (await self._api.call("POST", path, body | {"msg_id": question, "msg_seq": number})).get("id", "")
        except Unanswered:
            chat.unanswered = key, question, number
            raise
        except WindowClosed:
            chat.latest = None if chat.latest == question else chat.latest
            raise
        except Duplicate:
            if earlier:
                return ""
            raise


def chat_path(origin: Origin) -> str:
    chat_id = origin.key.chat_id
    return f"v2/{'groups' if chat_id.startswith(GROUP) else 'users'}/{quote(chat_id.removeprefix(GROUP), safe='')}"
