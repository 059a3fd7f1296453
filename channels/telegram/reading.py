"""Turns Telegram's messages into ours."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from telegram import (
    ExternalReplyInfo,
    Message,
    MessageEntity,
    MessageOrigin,
    MessageOriginChannel,
    MessageOriginChat,
    MessageOriginHiddenUser,
    MessageOriginUser,
    User,
)

from ..chat import content
from ..chat.adapter import Incoming, Quoted
from ..chat.buttons import is_button_command
from .files import Files

_COMMAND = re.compile(r"(/\w+)(?:@(\w+))?(\s.*)?", re.DOTALL)
_UNREADABLE = ("sticker", "game", "story", "invoice", "paid_media")


@dataclass(frozen=True, slots=True)
class Reader:
    me: User
    needs_mention: bool
    files: Files

    def read(self, album: Sequence[Message]) -> Incoming | None:
        """Reads one message, or all those of an album. Returns None for a notice such as "Ann joined"."""
        first = album[0]
        # Anonymous admins and channels all share a placeholder user, so the chat they speak for is the sender.
        sender = first.sender_chat or first.from_user
        is_direct = first.chat.type == "private"
        text = "\n".join(filter(None, map(_text_of, album)))
        files = [file for message in album for file in self.files.of(message)]
        unreadable = [f"a {kind.replace('_', ' ')}" for kind in _UNREADABLE if getattr(first, kind)]
        is_unknown_kind = is_direct and first.api_kwargs
        if sender is None or first.is_automatic_forward or not (text or files or unreadable or is_unknown_kind):
            return None
        quoted = list[Quoted]()
        if first.forward_origin and (text or files):
            text, quoted = "", [Quoted(text, _source(first.forward_origin), forwarded=True)]

        replied = first.reply_to_message
        if replied and replied.forum_topic_created:  # Every message in a topic "replies" to its creation.
            replied = None
        answers_me = bool(replied and replied.from_user and replied.from_user.id == self.me.id)
        mentioned = not quoted and any(map(self._mentions_me, album))
        addressed = is_direct or mentioned or answers_me or not self.needs_mention
        if mentioned:
            text = re.sub(rf"(?i)^@{self.me.username}\b[,:]?\s*|\s+@{self.me.username}\s*$", "", text) or text
        if command := _COMMAND.fullmatch(text.strip()):
            word, target, rest = command.groups("")
            if addressed := is_direct or target.lower() in ("", (self.me.username or "").lower()):
                text = word if word == "/start" else word + rest  # A t.me link adds a payload to /start.
        elif replied and addressed:
            quoted.append(Quoted(first.quote.text if first.quote else _text_of(replied), _author(replied)))
            files += [file for file in self.files.of(replied) if not (answers_me or file.transcribe)]
        elif elsewhere := first.external_reply:
            words = first.quote.text if first.quote else "\n".join(_shared(elsewhere))
            quoted.append(Quoted(words, _source(elsewhere.origin)))

        route: dict[str, int | str] = {} if is_direct else {"question": first.message_id}
        if first.is_topic_message:
            route["thread"] = str(first.message_thread_id)
        sender_id, aliases = _identity(sender.id, sender.username)
        return Incoming(
            id=f"{first.chat_id}:{album[-1].message_id}",  # An album that comes again with more in it is new.
            chat_id=str(first.chat_id),
            sender_id=sender_id,
            text=text,
            sender_name=_author(first),
            aliases=aliases,
            is_direct=is_direct,
            addressed=addressed,
            route=route,
            files=files,
            unreadable=unreadable,
            quoted=quoted,
        )

    def _mentions_me(self, message: Message) -> bool:
        return any(
            (entity.type == MessageEntity.MENTION and words.lower() == self.me.name.lower())
            or (entity.user is not None and entity.user.id == self.me.id)
            for entity, words in _entities(message).items()
        )


def read_press(press: dict[str, Any]) -> Incoming | None:
    """Reads a `callback_query`. Returns None unless it is from one of our buttons."""
    question, person, command = press.get("message"), press["from"], press.get("data")
    if not (question and is_button_command(command)):
        return None
    is_direct = question["chat"]["type"] == "private"
    route: dict[str, int | str] = {} if is_direct else {"question": question["message_id"]}
    if question.get("is_topic_message"):
        route["thread"] = str(question["message_thread_id"])
    sender_id, aliases = _identity(person["id"], person.get("username"))
    return Incoming(
        id=f"press:{press['id']}",
        chat_id=str(question["chat"]["id"]),
        sender_id=sender_id,
        text=command,
        sender_name=f"{person['first_name']} {person.get('last_name', '')}".strip(),
        aliases=aliases,
        is_direct=is_direct,
        route=route,
    )


def _identity(number: int, username: str | None) -> tuple[str, tuple[str, ...]]:
    """Returns a sender's id and aliases."""
    if not username:
        return str(number), (str(number),)
    return f"{number}|{username}", (str(number), username, f"@{username}")


def _entities(message: Message) -> dict[MessageEntity, str]:
    return message.parse_entities() | message.parse_caption_entities()


def _text_of(message: Message) -> str:
    lines = [message.text or message.caption or ""]
    lines += [f"[Link: {words} {entity.url}]" for entity, words in _entities(message).items() if entity.url]
    return "\n".join(filter(None, (*lines, *_shared(message))))


def _shared(message: Message | ExternalReplyInfo) -> Iterator[str]:
    if venue := message.venue:
        yield content.location(venue.location.latitude, venue.location.longitude, venue.title, venue.address)
    elif pinned := message.location:
        yield content.location(pinned.latitude, pinned.longitude)
    if contact := message.contact:
        yield content.contact(f"{contact.first_name} {contact.last_name or ''}".rstrip(), contact.phone_number)
    if poll := message.poll:
        yield content.poll(poll.question, (option.text for option in poll.options))
    if dice := message.dice:
        yield f"[Dice: {dice.emoji} shows {dice.value}]"
    if checklist := message.checklist:
        yield "\n".join((f"[Checklist: {checklist.title}]", *(f"- {task.text}" for task in checklist.tasks)))


def _author(message: Message) -> str:
    if message.sender_chat:
        return message.sender_chat.effective_name or ""
    return message.from_user.full_name if message.from_user else ""


def _source(origin: MessageOrigin) -> str:
    match origin:
        case MessageOriginUser():
            return origin.sender_user.full_name
        case MessageOriginHiddenUser():
            return origin.sender_user_name
        case MessageOriginChat(sender_chat=chat) | MessageOriginChannel(chat=chat):
            return chat.effective_name or ""
        case _:
            return ""
