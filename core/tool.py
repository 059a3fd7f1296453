"""What a tool is, whoever provides it."""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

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
class ToolFacts:
    """What the rest of the program needs to know about a tool. Code asks for a fact, and never for a tool's name."""

    name: str
    _: KW_ONLY
    repeatable: bool = False
    """Running it twice is harmless. Any other call is claimed durably before it starts."""
    changes_workspace: bool = False
    """It can change the workspace, so read-only mode withholds it."""
    writes: str | None = None
    """This argument names the file that a call changes. A sender who may use no such tool may not write at all."""
    runs_commands: bool = False
    for_subagents: bool = False
    needs_chat: bool = False
    """It sends to the chat in mid-turn, which a caller of the HTTP API cannot receive."""
    needs_session: bool = False
    """It starts work that reports to the session later, so a stateless request does not get it."""
    private: bool = False
    """Its result is for the sender alone: no other speaker's turn sees it, and it is not saved in the workspace."""
    deferred: bool = False
    """Its schema is sent only while the history holds a call of `load_tools` that names it."""


@dataclass(frozen=True, slots=True)
class Tool(ToolFacts):
    description: str
    parameters: dict[str, Any]
    """This is the JSON schema of the arguments."""
    run: Callable[[Arguments, ToolContext], Awaitable[ToolResult]]
    """Validates the arguments, then acts. Raises `ToolFailure` or `SandboxError`."""
    offered: Callable[[Origin], bool] = lambda origin: True

    def schema(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}
