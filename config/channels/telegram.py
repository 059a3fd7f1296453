"""Holds the settings of a channel of the type `telegram`."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from ..section import NO_SECRET, AnyCase, Name
from .base import ChannelSettings


class TelegramChannel(ChannelSettings):
    type: Name = "telegram"
    """Makes this entry a Telegram bot."""
    token: SecretStr = NO_SECRET
    """The bot's token, from @BotFather."""
    proxy: str | None = Field(default=None, repr=False)
    """An HTTP or SOCKS proxy for Telegram, instead of the one in the environment."""
    api_base: str = "https://api.telegram.org"
    """The Bot API's address, up to `/bot<token>`."""
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "open"
    """Whether the bot answers every message in a group, or only mentions, replies and commands."""
    groq_api_key: SecretStr = NO_SECRET
    """The key for transcribing voice messages, instead of `GROQ_API_KEY`."""
    groq_api_base: str = "https://api.groq.com/openai/v1"
    """An endpoint that serves `whisper-large-v3` in OpenAI's format."""

    @property
    def channel_id(self) -> str:
        bot_id, colon, _ = self.token.get_secret_value().partition(":")
        return bot_id if colon else "telegram"
