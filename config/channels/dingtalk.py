"""Holds the settings of a channel of the type `dingtalk`."""

from ..section import Name
from .base import ChannelSettings


class DingTalkChannel(ChannelSettings):
    type: Name = "dingtalk"
    """Makes this entry a DingTalk robot."""
