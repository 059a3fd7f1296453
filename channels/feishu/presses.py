"""Reads a press of a card's button. Feishu names the chat but not the topic, so the button carries its session."""

from typing import Any

import orjson
from pydantic import AliasPath, BaseModel, Field

from ..chat.adapter import Incoming, Origin
from ..chat.buttons import is_button_command

PRESSED = "card.action.trigger"


class _Value(BaseModel):
    command: str
    session: str
    route: dict[str, str]


class _Press(BaseModel):
    id: str = Field(validation_alias=AliasPath("header", "event_id"))
    sender: str = Field(validation_alias=AliasPath("event", "operator", "open_id"))
    chat: str = Field(validation_alias=AliasPath("event", "context", "open_chat_id"))
    card: str = Field(validation_alias=AliasPath("event", "context", "open_message_id"))
    value: _Value = Field(validation_alias=AliasPath("event", "action", "value"))


def button_context(origin: Origin) -> dict[str, Any]:
    kept = ("reply_to", "chat_type", "chat_mode", "root_id", "thread")
    return {"session": origin.key.chat_id, "route": {key: it for key in kept if (it := origin.metadata.get(key))}}


def is_press(payload: bytes) -> bool:
    try:
        return orjson.loads(payload)["header"]["event_type"] == PRESSED
    except (ValueError, KeyError, TypeError):
        return False


def read_press(payload: bytes) -> Incoming | None:
    """Returns None unless it is one of our buttons, in the chat that it was sent to. Raises `ValueError`."""
    press = _Press.model_validate_json(payload)
    value = press.value
    chat = value.session.partition("#")[0]  # A job may name a direct chat by the person's id.
    if not is_button_command(value.command) or chat not in (press.chat, press.sender):
        return None
    return Incoming(
        press.id,
        value.session,
        press.sender,
        value.command,
        is_direct=chat == press.sender or value.route.get("chat_type") == "p2p",
        route=value.route | {"message_id": press.card, "sender_id": press.sender},
    )
