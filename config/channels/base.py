"""Holds the settings that every entry of `bot.channels` has."""

import hashlib
from typing import Any

from pydantic import ConfigDict

from ..section import Ids, Name, Section

PLUGIN_GROUP = "vikinggraph.channels"
_OPEN_BY_DEFAULT = ("slack", "feishu", "bot_api")  # Each of these belongs to one organisation.


class ChannelSettings(Section):
    type: Name = ""
    """The kind of channel, which is one of those below or the name of a plugin."""
    enabled: bool = True
    """Whether the channel is started."""
    ov_tools_enable: bool = True
    """Whether this channel's turns recall from OpenViking and have its tools."""
    memory_peer: Ids = []
    """Other people whose OpenViking memories this channel's turns may recall."""
    memory_user: Ids = []
    """Accepted for VikingBot's sake, but without effect: use `memory_peer`."""
    allow_from: Ids = []
    """Who may write, or `*` for all; if empty, Slack, Feishu and `bot_api` admit all, and others only paired people."""
    allow_cmd_from: Ids = []
    """Who may use slash commands in the `readonly` and `debug` modes."""

    @property
    def channel_id(self) -> str:
        """Is the middle part of the session key. Stored files are named after it, so it must not change."""
        return "default"

    @property
    def channel_key(self) -> str:
        return f"{self.type}__{self.channel_id}"

    @property
    def shown_id(self) -> str:
        return self.channel_id

    @property
    def label(self) -> str:
        return f"{self.type} {self.shown_id}"

    @property
    def is_open(self) -> bool:
        """Whether everyone who can reach the channel may talk."""
        return "*" in self.allow_from or (not self.allow_from and self.type in _OPEN_BY_DEFAULT)


class OtherChannel(ChannelSettings):
    """Holds an entry whose type has no class of its own. Its other keys are in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    @property
    def channel_id(self) -> str:
        return str((self.model_extra or {}).get("id", "default"))

    @property
    def has_plugin(self) -> bool:
        return has_plugin(self.type)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [("type", self.type), ("enabled", self.enabled)]  # Any of the other keys may be a secret.


def has_plugin(kind: str) -> bool:
    from importlib.metadata import entry_points

    return kind in entry_points(group=PLUGIN_GROUP).names


def fingerprint(token_start: str) -> str:
    return "#" + hashlib.sha256(token_start.encode()).hexdigest()[:6]
