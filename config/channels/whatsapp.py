"""Holds the settings of a channel of the type `whatsapp`."""

from ..section import Name
from .base import ChannelSettings


class WhatsAppChannel(ChannelSettings):
    type: Name = "whatsapp"
    """Makes this entry a WhatsApp Business number."""
