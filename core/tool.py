"""What a tool is, whoever provides it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from .messages import Attachment, Origin
from .sandbox import CommandOutput, Sandbox

Arguments = dict[str, Any]


@dataclass(frozen=True, slots=True)
class OpenVikingConnection:
    """The identity that a turn's memory acts as. It lives in memory only."""

    api_key: str | None = field(default=None, repr=False)
    account_id: str | None = None
    user_id: str | None = None
    actor_peer_id: str | None = None
    role: str | None = None


@dataclass(frozen=True, slots=True)
class ToolContext:
    """Everything that one call may know."""

    origin: Origin
    sandbox: Sandbox
    call_id: str
    """Unique across sessions, and the same when a turn resumes."""
    openviking: OpenVikingConnection | None = None
    output: CommandOutput = field(default_factory=CommandOutput)
    """What the call has printed so far; the model still gets it if the turn is stopped."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    failed: bool = False
    images: tuple[Attachment, ...] = ()


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of an object."""
    run: Callable[[Arguments, ToolContext], Awaitable[ToolResult]]
    """Validates the arguments, then acts. Raises `ToolFailure` or `SandboxError`."""
    repeatable: bool = False
    """Whether running it twice is harmless. Any other call is claimed durably before it starts."""
    writes: str | None = None
    """The argument that names the file which a call changes."""
    offered: Callable[[Origin], bool] = lambda origin: True

    def schema(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}
