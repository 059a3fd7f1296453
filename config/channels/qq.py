"""Holds the settings of a channel of the type `qq`."""

from ..section import Name
from .base import ChannelSettings


class QQChannel(ChannelSettings):
    type: Name = "qq"
    """Makes this entry a QQ bot."""
