"""Messages as every channel sees them."""

import uuid
from dataclasses import dataclass, field
from typing import Any, Literal

from .session_key import SessionKey


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True)
class Principal:
    """The OpenViking user that an HTTP caller proved to be."""

    account_id: str | None = None
    user_id: str | None = None
    peer_id: str | None = None


@dataclass(frozen=True, slots=True)
class Origin:
    """Who asked, where the answer goes and what the work may use. It is stored, so it holds no secret."""

    key: SessionKey
    sender_id: str = "user"
    sender_name: str = ""
    """Set in groups, where the model must know who said what."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """The channel's own JSON facts, such as the `thread` to answer in."""
    disabled_tools: frozenset[str] = frozenset()
    only_tools: frozenset[str] | None = None
    """When set, no other tool is offered."""
    memory_peers: tuple[str, ...] = ()
    cause: Literal["user", "cron", "heartbeat", "subagent"] = "user"
    aliases: tuple[str, ...] = ()
    """Other names that the platform vouches for, by which settings may list the sender."""
    caller: Principal | None = None

    @property
    def person(self) -> str:
        """The sender's id in a form that never changes."""
        return self.aliases[0] if self.aliases else self.sender_id

    @property
    def peer(self) -> str:
        """Whose memory the turn uses."""
        return (self.caller and self.caller.peer_id) or self.sender_id

    @property
    def names(self) -> tuple[str, ...]:
        """What the sender is known to be. An HTTP caller declares their own id, which proves nothing."""
        return () if self.metadata.get("self_declared_sender") else (self.sender_id, *self.aliases)

    @property
    def payer(self) -> str:
        """Whom the work is charged to."""
        return f"{self.key.type}:{self.person}"

    def may_use(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.only_tools is None or tool in self.only_tools)


@dataclass(frozen=True, slots=True)
class Attachment:
    location: str
    """An absolute path on this machine, or an https URL that is passed on and never fetched."""
    media_type: str
    name: str = ""
    detail: str | None = None
    """How closely the model should look at an image."""

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def is_remote(self) -> bool:
        return self.location.startswith("https://")


@dataclass(frozen=True, slots=True)
class Post:
    """What a tool sends to the chat in mid-turn."""

    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """A button. Pressing it sends `command` as a message from whoever pressed."""

    label: str
    command: str


@dataclass(frozen=True, slots=True)
class Outbound:
    origin: Origin
    text: str
    attachments: tuple[Attachment, ...] = ()
    id: str = field(default_factory=new_id)
    answers: str | None = None
    """The id of the request whose turn this ends; None for a message sent in mid-turn."""
    choices: tuple[Choice, ...] = ()
