"""`bot.channels`: one class for each type of entry."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from ..document import spelling
from .base import ChannelSettings, OtherChannel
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


def class_of(entry: dict[str, Any]) -> type[ChannelSettings] | None:
    return CHANNEL_TYPES.get(str(entry.get(spelling(entry, "type"))).strip().lower())


def _by_type(entry: Any) -> Any:
    return (class_of(entry) or OtherChannel).model_validate(entry) if isinstance(entry, dict) else entry


AnyChannel = Annotated[SerializeAsAny[ChannelSettings], BeforeValidator(_by_type)]
