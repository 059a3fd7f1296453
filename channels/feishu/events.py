"""Parses a message event and its content."""

import re
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import BaseModel

from ..chat.content import contact, location, poll

RECEIVED = "im.message.receive_v1"

_PLACEHOLDER = re.compile(r"@_(?:user_\d+|all)")
_UNREADABLE = {
    "sticker": "a sticker",
    "audio": "a voice message",
    "media": "a video",
    "folder": "a folder",
    "interactive": "a card",
    "share_chat": "a shared group",
}


class Ids(BaseModel):
    open_id: str | None = None


class Mention(BaseModel):
    key: str
    id: Ids = Ids()
    name: str = ""


class Sender(BaseModel):
    sender_id: Ids = Ids()
    sender_type: str


class Message(BaseModel):
    message_id: str
    chat_id: str
    chat_type: str
    message_type: str
    content: str = ""
    parent_id: str | None = None
    root_id: str | None = None
    thread_id: str | None = None
    mentions: list[Mention] | None = None


class Received(BaseModel):
    sender: Sender
    message: Message


@dataclass(frozen=True, slots=True)
class Resource:
    name: str
    key: str
    kind: str


@dataclass(slots=True)
class Content:
    text: str = ""
    resources: list[Resource] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    contact: str = ""
    """It is the open id of a person whose card was shared."""


def read_event(payload: bytes) -> Received | None:
    """Returns None for an event of another kind, and raises `ValueError` for a malformed one."""
    match orjson.loads(payload):
        case {"header": {"event_type": kind}, "event": event} if kind == RECEIVED:
            return Received.model_validate(event)
        case _:
            return None


def read_content(message: Message, own_mentions: set[str]) -> Content:
    """Mentions of others become `@name`. The bot's own are left out, so that a command after one is a command."""
    try:
        body = orjson.loads(message.content)
    except orjson.JSONDecodeError:
        body = None
    content = Content()
    match message.message_type, body:
        case "text", {"text": str(text)}:
            content.text = text
        case ("post", {"content": list(rows)}) | ("interactive", {"elements": list(rows)}):
            lines = ["".join(_element(item, content) for item in row) for row in rows if isinstance(row, list)]
            content.text = "\n".join([str((body or {}).get("title") or ""), *lines])
        case "image", {"image_key": str(key)}:
            content.resources.append(Resource("image", key, "image"))
        case "file", {"file_key": str(key), "file_name": str(name)}:
            content.resources.append(Resource(name, key, "file"))
        case "interactive", {"body": {"elements": list(elements)}}:
            content.text = "\n".join(str(it.get("content", "")) for it in elements if isinstance(it, dict))
        case "location", {"latitude": latitude, "longitude": longitude, **place}:
            content.text = location(latitude, longitude, place.get("name"))
        case "share_user", {"user_id": str(user)}:
            content.text, content.contact = contact(user), user
        case "vote", {"topic": str(topic), "options": list(options)}:
            content.text = poll(topic, options)
        case "merge_forward", _:  # Its messages have to be fetched.
            pass
        case kind, _:
            content.unreadable.append(_UNREADABLE.get(kind, "a message of that kind"))
    names = {"@_all": "@all"} | {mention.key: f"@{mention.name}" for mention in message.mentions or ()}
    names |= dict.fromkeys(own_mentions, "")
    content.text = _PLACEHOLDER.sub(lambda found: names.get(found[0], found[0]), content.text).strip()
    return content


def _element(element: Any, content: Content) -> str:
    match element:
        case {"tag": "a", "href": str(url)}:
            return f"[{element.get('text') or url}]({url})"
        case {"tag": "at", "user_id": str(key)}:
            return key if _PLACEHOLDER.fullmatch(key) else f"@{element.get('user_name') or key}"
        case {"tag": "code_block", "text": str(code)}:
            return f"```{str(element.get('language') or '').lower()}\n{code.rstrip()}\n```"
        case {"tag": "emotion", "emoji_type": str(name)}:
            return f":{name}:"
        case {"tag": "hr"}:
            return "---"
        case {"text": str(text)}:
            return text
        case {"tag": "img", "image_key": str(key)}:
            content.resources.append(Resource("image", key, "image"))
        case {"tag": "media"}:
            content.unreadable.append("a video")
        case _:
            content.unreadable.append("a part of the post")
    return ""
