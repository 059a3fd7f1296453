"""Fetches the messages that a message forwards or replies to, which its event names only by id."""

from typing import Any

from pydantic import AliasPath, BaseModel, Field

from ..chat.adapter import Quoted
from .api import Api, segment
from .directory import Directory
from .events import Mention, Message, read_content

FORWARDS_READ = 100
"""Feishu lets a person combine no more than this."""


class _Item(BaseModel):
    msg_type: str
    content: str = Field("", validation_alias=AliasPath("body", "content"))
    sender: str = Field("", validation_alias=AliasPath("sender", "id"))
    mentions: list[dict[str, Any]] | None = None


async def fetch_quoted(api: Api, directory: Directory, message_id: str, forwarded: bool) -> list[Quoted]:
    """Raises `DeliveryFailed`, or `ValueError` for a malformed reply. A combined forward comes with its contents."""
    reply = await api.call("GET", f"im/v1/messages/{segment(message_id)}?card_msg_content_type=user_card_content")
    items = [item for item in map(_Item.model_validate, reply.get("items", ())) if item.msg_type != "merge_forward"]
    quoted = list[Quoted]()
    for item in items[:FORWARDS_READ]:
        mentions = [Mention(key=each.get("key", ""), name=each.get("name", "")) for each in item.mentions or ()]
        said = {"message_type": item.msg_type, "content": item.content, "mentions": mentions}
        content = read_content(
            Message.model_validate({"message_id": "", "chat_id": "", "chat_type": "", **said}), set()
        )
        others = [f"({name})" for name in (*(resource.name for resource in content.resources), *content.unreadable)]
        author = await directory.name(item.sender) if item.sender.startswith("ou_") else "a bot"
        quoted.append(Quoted("\n".join(filter(None, (content.text, *others))), author, forwarded))
    return quoted
