"""Holds the settings of a channel of the type `matrix`."""

from ..section import Name
from .base import ChannelSettings


class MatrixChannel(ChannelSettings):
    type: Name = "matrix"
    """Makes this entry a Matrix account."""
