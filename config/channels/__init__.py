"""`bot.channels`: one class for each type of entry."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from ..document import spelling
from .base import ChannelSettings, OtherChannel, has_plugin
from .bot_api import BotApiChannel
from .dingtalk import DingTalkChannel
from .discord import DiscordChannel
from .email import EmailChannel
from .feishu import FeishuChannel
from .matrix import MatrixChannel
from .qq import QQChannel
from .slack import SlackChannel
from .telegram import TelegramChannel
from .whatsapp import WhatsAppChannel

CHANNEL_TYPES: dict[str, type[ChannelSettings]] = {
    "telegram": TelegramChannel,
    "slack": SlackChannel,
    "discord": DiscordChannel,
    "feishu": FeishuChannel,
    "email": EmailChannel,
    "matrix": MatrixChannel,
    "dingtalk": DingTalkChannel,
    "qq": QQChannel,
    "whatsapp": WhatsAppChannel,
    "bot_api": BotApiChannel,
}
_PLUGINS_FIRST = ("matrix", "dingtalk", "qq", "whatsapp")
"""Only plugins served these types in the first release, so such a plugin keeps its entries."""


def class_of(entry: dict[str, Any]) -> type[ChannelSettings] | None:
    kind = str(entry.get(spelling(entry, "type"))).strip().lower()
    return None if kind in _PLUGINS_FIRST and has_plugin(kind) else CHANNEL_TYPES.get(kind)


def _by_type(entry: Any) -> Any:
    return (class_of(entry) or OtherChannel).model_validate(entry) if isinstance(entry, dict) else entry


AnyChannel = Annotated[SerializeAsAny[ChannelSettings], BeforeValidator(_by_type)]
