"""Holds the settings of a channel of the type `feishu`."""

from pydantic import SecretStr

from ..section import NO_SECRET, Name
from .base import ChannelSettings


class FeishuChannel(ChannelSettings):
    type: Name = "feishu"
    """Makes this entry a Feishu or Lark app."""
    app_id: str = ""
    """The app's id."""
    app_secret: SecretStr = NO_SECRET
    """The app's secret."""
    bot_name: str = ""
    """A further name whose mention counts as a mention of the bot."""
    encrypt_key: SecretStr = NO_SECRET
    """Accepted but unused, because only webhooks need it."""
    verification_token: SecretStr = NO_SECRET
    """Accepted but unused, because only webhooks need it."""
    domain: str = "https://open.feishu.cn"
    """The API's address, which is `https://open.larksuite.com` for Lark."""
    thread_require_mention: bool = True
    """Whether every group message needs a mention, and not only the later messages of a topic."""

    @property
    def channel_id(self) -> str:
        return self.app_id
