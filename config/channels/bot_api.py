"""Holds the settings of a channel of the type `bot_api`."""

from pydantic import PositiveInt, SecretStr

from ..section import NO_SECRET, Ids, Name
from .base import ChannelSettings


class BotApiChannel(ChannelSettings):
    type: Name = "bot_api"
    """Makes this entry an HTTP channel."""
    id: str = "default"
    """The name by which requests choose this channel."""
    api_key: SecretStr = NO_SECRET
    """A key that requests to this channel must bring."""
    profile_user_list: Ids = []
    """Accepted for VikingBot's sake, but without effect."""
    need_mention: bool = False
    """Accepted for VikingBot's sake, but without effect."""
    max_concurrent_requests: PositiveInt = 100
    """The most turns that this channel has under way before it refuses requests."""

    @property
    def channel_id(self) -> str:
        return self.id
