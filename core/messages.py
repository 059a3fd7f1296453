"""Defines messages in the form that all channels share."""

import uuid
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from .session_key import SessionKey


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True)
class Principal:
    """The memory server's user that an HTTP caller proved to be."""

    account_id: str | None = None
    user_id: str | None = None
    peer_id: str | None = None


@dataclass(frozen=True, slots=True)
class Origin:
    """Says who asked, where the answer goes and what the work may use. It is stored, so it holds no secret."""

    key: SessionKey
    sender_id: str = "user"
    sender_name: str = ""
    """This is set in groups, where the model must know who said what."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """The channel keeps its own JSON facts here, such as the `thread` to answer in."""
    disabled_tools: frozenset[str] = frozenset()
    only_tools: frozenset[str] | None = None
    """When set, only the tools that have these names or fit these shell patterns are offered."""
    memory_peers: tuple[str, ...] = ()
    cause: Literal["user", "cron", "heartbeat", "subagent", "command", "webhook"] = "user"
    aliases: tuple[str, ...] = ()
    """The platform vouches for these other names of the sender, so settings may use them."""
    caller: Principal | None = None
    agent: str | None = None
    """Where there are named agents, the bus sets this to the one that does the work, unless the caller has chosen."""
    trigger: str = ""
    """This names the webhook's trigger that began the work, and stays when `cause` changes."""

    @property
    def person(self) -> str:
        """Returns the sender's id in a form that never changes."""
        return self.aliases[0] if self.aliases else self.sender_id

    @property
    def peer(self) -> str:
        """Returns the id of the person whose memory the turn uses."""
        return (self.caller and self.caller.peer_id) or self.sender_id

    @property
    def names(self) -> tuple[str, ...]:
        """Returns the sender's verified names. An HTTP caller declares their own id, which proves nothing."""
        return () if self.metadata.get("self_declared_sender") else (self.sender_id, *self.aliases)

    @property
    def payer(self) -> str:
        """Returns the account that the work is charged to."""
        return f"{self.key.type}:{self.person}"

    def may_use(self, tool: str) -> bool:
        if tool in self.disabled_tools:
            return False
        return self.only_tools is None or any(fnmatchcase(tool, pattern) for pattern in self.only_tools)


@dataclass(frozen=True, slots=True)
class Attachment:
    location: str
    """This is an absolute path on this machine, or an https URL that is passed on and never fetched."""
    media_type: str
    name: str = ""
    detail: str | None = None
    """This says how closely the model should look at an image."""

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def is_remote(self) -> bool:
        return self.location.startswith("https://")


@dataclass(frozen=True, slots=True)
class Post:
    """A tool sends this to the chat in mid-turn."""

    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """A choice is shown as a button. Pressing it sends `command` as a message from whoever pressed."""

    label: str
    command: str


@dataclass(frozen=True, slots=True)
class Outbound:
    origin: Origin
    text: str
    attachments: tuple[Attachment, ...] = ()
    id: str = field(default_factory=new_id)
    answers: str | None = None
    """This is the id of the request whose turn it ends, or None for a message sent in mid-turn."""
    choices: tuple[Choice, ...] = ()
