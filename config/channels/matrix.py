"""Holds the settings of a channel of the type `matrix`."""

import re
from typing import Annotated, Literal

from pydantic import SecretStr

from ..section import NO_SECRET, AnyCase, Ids, Name
from .base import ChannelSettings


class MatrixChannel(ChannelSettings):
    type: Name = "matrix"
    """Makes this entry a Matrix account."""
    homeserver: str = ""
    """The address of the homeserver's client API, such as `https://matrix.example.org`."""
    user_id: Name = ""
    """The account's full id, such as `@agent:example.org`."""
    access_token: SecretStr = NO_SECRET
    """The token of a login that no other program uses."""
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "mention"
    """Whether the bot answers every message in a group, or only mentions, replies and commands."""
    invite_from: Ids = []
    """The user ids and server names that may invite the bot, or `*`; if empty, its own server and `allow_from`."""
    key_folder: str = "~/.openviking/matrix"
    """The folder for the keys of encrypted rooms, which must last as long as the token does."""

    @property
    def channel_id(self) -> str:
        # Two underscores separate the parts of a session key, and no user id holds an asterisk.
        return re.sub("_(?=_|$)", "*", self.user_id) or "matrix"
