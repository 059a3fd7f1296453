"""Turns Feishu's events into messages, and tells which are for the agent."""

import asyncio
import logging
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from ...config.channels.feishu import FeishuChannel
from ..chat.adapter import DeliveryFailed, Host, Incoming, Quoted, RemoteFile
from ..chat.content import contact
from .api import Api
from .directory import Directory
from .events import Mention, Message, read_content, read_event
from .presses import is_press, read_press
from .quoting import fetch_quoted

log = logging.getLogger(__name__)


class Reader:
    def __init__(self, settings: FeishuChannel, api: Api) -> None:
        self.own_id = ""
        self._settings, self._api = settings, api
        self._directory = Directory(api)
        self._chats = WeakValueDictionary[str, asyncio.Lock]()

    async def receive(self, host: Host, payload: bytes) -> None:
        try:
            event, press = read_event(payload), read_press(payload) if is_press(payload) else None
        except ValueError:
            return log.warning("Skipped a Feishu event that cannot be read.")
        if press:
            async with self._chats.setdefault(press.chat_id.partition("#")[0], asyncio.Lock()):
                await host.receive(replace(press, sender_name=await self._directory.name(press.sender_id)))
        elif event and event.sender.sender_type == "user" and (sender := event.sender.sender_id.open_id):
            # Look-ups take unequal times, and must not reorder a chat.
            async with self._chats.setdefault(event.message.chat_id, asyncio.Lock()):
                await host.receive(await self._incoming(event.message, sender))

    async def _incoming(self, message: Message, sender: str) -> Incoming:
        is_direct = message.chat_type == "p2p"
        thread = (message.root_id or message.message_id) if message.thread_id else None
        in_topic = bool(thread) and not is_direct and await self._directory.has_topics(message.chat_id)
        mentions = {mention.key for mention in message.mentions or () if self._is_me(mention)}
        needs_mention = self._settings.thread_require_mention or (in_topic and thread != message.message_id)
        content = read_content(message, mentions)
        if content.contact:
            content.text = contact(await self._directory.name(content.contact), content.contact)
        addressed = is_direct or bool(mentions) or not needs_mention
        quoted, is_forward = list[Quoted](), message.message_type == "merge_forward"
        # In a thread, every message counts as a reply to the first.
        if wanted := message.message_id if is_forward else addressed and not thread and message.parent_id:
            try:
                quoted = await fetch_quoted(self._api, self._directory, wanted, is_forward)
            except (DeliveryFailed, ValueError) as error:
                log.warning("Could not fetch what a Feishu message quotes: %s", type(error).__name__)
                if not content.text.startswith("/"):
                    content.unreadable.append("the forwarded messages" if is_forward else "the quoted message")
        route = {
            "reply_to": sender if is_direct else message.chat_id,
            "chat_type": message.chat_type,
            "chat_mode": "thread" if in_topic else message.chat_type,
            "message_id": message.message_id,
            "sender_id": sender,
        }
        return Incoming(
            message.message_id,
            f"{message.chat_id}#{thread}" if in_topic else message.chat_id,
            sender,
            content.text,
            sender_name=await self._directory.name(sender),
            is_direct=is_direct,
            addressed=addressed,
            route=route | ({"root_id": thread, "thread": thread} if thread else {}),
            files=[
                RemoteFile(item.name, partial(self._api.download, message.message_id, item.key, item.kind))
                for item in content.resources
            ],
            unreadable=content.unreadable,
            quoted=quoted,
        )

    def _is_me(self, mention: Mention) -> bool:
        name = self._settings.bot_name.strip()
        return mention.id.open_id == self.own_id or (bool(name) and mention.name == name)
