"""What a tool is, whoever provides it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from .messages import Attachment, Origin, Post
from .ports.sandbox import CommandOutput, Sandbox

Arguments = dict[str, Any]
LOAD_TOOLS = "load_tools"
"""The tool that brings deferred tools into view. Its argument `names` lists them."""


@dataclass(frozen=True, slots=True)
class MemoryIdentity:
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
    identity: MemoryIdentity | None = None
    output: CommandOutput = field(default_factory=CommandOutput)
    """What the call has printed so far; the model still gets it if the turn is stopped."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    failed: bool = False
    images: tuple[Attachment, ...] = ()
    """For the model to look at."""
    post: Post | None = None
    """For the chat. It is queued together with the result, so it goes out once."""
    delegated: bool = False
    """A subagent will give the real result."""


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
    private: bool = False
    """Its result is for the sender alone: no other speaker's turn sees it, and it is not saved in the workspace."""
    deferred: bool = False
    """Its schema is sent only while the history holds a call of `load_tools` that names it."""

    def schema(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


class ToolSource(Protocol):
    """Tools that come and go while the process runs."""

    def tools(self) -> Sequence[Tool]:
        """Those known now. Called several times a step, so it does no work."""
        ...

    async def expect(self, name: str) -> None:
        """The model called a tool that is not known. If it may be about to appear, wait a bounded time for it."""
        ...
