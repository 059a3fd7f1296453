"""What a run of the graph is handed. None of it reaches a checkpoint."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from .events import Listener, ignore
from .messages import Origin, Outbound, new_id
from .ports.memory import Memory
from .ports.sandbox import Sandbox
from .session_key import SessionKey
from .stop import Stop
from .subagents import RunningSubagents, narrowed
from .telemetry import Telemetry
from .tool import Arguments, MemoryIdentity, Tool, ToolContext, ToolResult
from .usage import Purpose


@dataclass(frozen=True, slots=True)
class Window:
    context_tokens: int = 128_000
    reply_tokens: int = 8192


class Models(Protocol):
    """Which model serves depends on the purpose, then on the session's choice."""

    def names(self) -> dict[str, str]:
        """Each name that a session may choose, with the model behind it."""
        ...

    def window(self, run: "Run", purpose: Purpose) -> Window: ...

    async def ask(
        self,
        run: "Run",
        purpose: Purpose,
        messages: list[BaseMessage],
        tools: Sequence[dict[str, Any]] = (),
        emit: Listener = ignore,
    ) -> AIMessage:
        """Stream one reply into `emit` and return all of it. Raises `OverBudget` or `ModelError`."""
        ...

    async def accepts(
        self, run: "Run", purpose: Purpose, messages: list[BaseMessage], tools: Sequence[dict[str, Any]] = ()
    ) -> bool:
        """Whether the provider takes this request. The reply is abandoned at its first token."""
        ...


class Toolbox(Protocol):
    def offered(self, origin: Origin) -> dict[str, Tool]: ...

    def needs_approval(self, name: str, origin: Origin) -> bool: ...

    async def call(self, name: str, arguments: Arguments, context: ToolContext) -> ToolResult: ...


class Workspace(Protocol):
    """A workspace folder together with the sandbox that works in it."""

    @property
    def root(self) -> Path: ...

    @property
    def sandbox(self) -> Sandbox: ...

    @property
    def is_personal(self) -> bool:
        """Whether it is one sender's own."""
        ...

    async def prompt_sections(self) -> list[str]: ...


class Workspaces(Protocol):
    async def open(self, origin: Origin) -> Workspace: ...

    def keeping_open(self, origin: Origin) -> AbstractContextManager[None]:
        """Closing a place to make room for others would end its commands."""
        ...


class History(Protocol):
    async def recent(self, key: SessionKey, count: int) -> list[BaseMessage]:
        """The last messages of the session's transcript."""
        ...


class Claims(Protocol):
    async def claim(self, key: SessionKey, call_id: str) -> ToolResult | None:
        """Durably take the right to run a call, giving None; or give the answer to a call that was started before."""
        ...

    async def settle(self, key: SessionKey, call_id: str, result: ToolResult, post: Outbound | None) -> None:
        """Store the result, and queue what the call sends to the chat, in one transaction."""
        ...


@dataclass(frozen=True, slots=True)
class Limits:
    max_tool_iterations: int = 50
    memory_window: int = 50
    subagent_seconds: float = 1800
    approval_seconds: float = 3600


@dataclass(frozen=True, slots=True)
class Services:
    """The parts that all turns share."""

    models: Models
    tools: Toolbox
    places: Workspaces
    limits: Limits = field(default_factory=Limits)
    history: History | None = None
    claims: Claims | None = None
    memory: Memory = field(default_factory=Memory)
    subagents: RunningSubagents = field(default_factory=RunningSubagents)
    telemetry: Telemetry = field(default_factory=Telemetry)


@dataclass(slots=True)
class Run:
    """One turn's context."""

    services: Services
    origin: Origin
    emit: Listener = ignore
    stop: Stop = field(default_factory=Stop)
    steering: Callable[[], Sequence[HumanMessage]] = tuple
    """Every message that has asked to join this turn so far."""
    identity: MemoryIdentity | None = None
    side_thread: SessionKey | None = None
    """The thread, when it is not the session's own."""
    is_subagent: bool = False
    turn_id: str = field(default_factory=new_id)
    model: str | None = None
    """The name that the session has chosen."""
    instructions: str = ""

    @property
    def purpose(self) -> Purpose:
        if self.is_subagent:
            return "subagent"
        return self.origin.cause if self.origin.cause in ("cron", "heartbeat") else "chat"

    @property
    def thread(self) -> SessionKey:
        return self.side_thread or self.origin.key

    def for_subagent(self) -> "Run":
        """The same run with less: no history, fewer tools, and nobody watching."""
        alone = replace(self, services=replace(self.services, history=None), emit=ignore, steering=tuple)
        return replace(alone, origin=narrowed(self.origin), instructions="", is_subagent=True)

    def offered_tools(self) -> dict[str, Tool]:
        return self.services.tools.offered(self.origin)

    async def place(self) -> Workspace:
        return await self.services.places.open(self.origin)
