"""Defines the graph's run context. None of it reaches a checkpoint."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

from langchain_core.messages import HumanMessage

from .agent import AgentSpec
from .events import Listener, ignore
from .messages import Origin, new_id
from .ports.claims import Claims
from .ports.history import History
from .ports.models import Models
from .ports.snapshots import Snapshots
from .ports.toolset import Toolset
from .ports.workspace import Workspace
from .session_key import SessionKey
from .stop import Stop
from .subagents import RunningSubagents
from .telemetry import Telemetry
from .tool import MemoryIdentity
from .usage import Purpose


@dataclass(frozen=True, slots=True)
class Services:
    """The process provides these to every agent that it runs."""

    history: History | None = None
    claims: Claims | None = None
    subagents: RunningSubagents = field(default_factory=RunningSubagents)
    telemetry: Telemetry = field(default_factory=Telemetry)
    snapshots: Snapshots = field(default_factory=Snapshots)


@dataclass(slots=True)
class Run:
    """`Run(agent, services, origin)` turns any agent into the graph's context for one turn."""

    agent: AgentSpec
    services: Services
    origin: Origin
    _: KW_ONLY
    emit: Listener = ignore
    stop: Stop = field(default_factory=Stop)
    steering: Callable[[], Sequence[HumanMessage]] = tuple
    """Returns every message that has asked to join this turn so far."""
    identity: MemoryIdentity | None = None
    side_thread: SessionKey | None = None
    """This is set if the turn has a history of its own, apart from its session's."""
    is_subagent: bool = False
    turn_id: str = field(default_factory=new_id)
    model: str | None = None
    """This is the name of the model that the session has chosen."""
    instructions: str = ""
    """The calling program adds these to the system prompt, for this turn only."""
    host_context: object = None
    """This is the context that a hosted graph was invoked with, which a subagent's tools see too."""

    @property
    def agent_name(self) -> str:
        return self.agent.name

    @property
    def models(self) -> Models:
        return self.agent.models

    @property
    def tools(self) -> Toolset:
        return self.agent.tools.under(self.agent.policy)

    @property
    def purpose(self) -> Purpose:
        if self.is_subagent:
            return "subagent"
        return self.origin.cause if self.origin.cause in ("cron", "heartbeat", "webhook") else "chat"

    @property
    def thread(self) -> SessionKey:
        return self.side_thread or self.origin.key

    async def workspace(self) -> Workspace:
        return await self.agent.workspaces.open(self.origin)

    def for_subagent(self, name: str = "") -> "Run":
        """Returns the context of a subagent, which has no earlier history, emits no events and cannot be steered."""
        agent, services = self.agent.subagent(name), replace(self.services, history=None)
        return replace(
            self, agent=agent, services=services, emit=ignore, steering=tuple, instructions="", is_subagent=True
        )
