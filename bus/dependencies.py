"""Defines what the bus needs in order to run turns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from langchain_core.runnables import RunnableConfig

from ..config.paths import DataPaths
from ..core.agent import AgentSpec
from ..core.context import Services
from ..core.messages import Origin
from ..core.ports.job_store import JobStore
from ..core.session_key import SessionKey
from ..graph.wiring import Graph
from ..storage.records.meter import Meter
from ..storage.store import Store
from ..tools.builtin.background import BackgroundCommands


@dataclass(frozen=True, slots=True)
class Rules:
    max_concurrent_turns: int = 512
    max_waiting_messages: int = 10_000
    answering: bool = True
    """When false, every message is stored and no turn runs."""
    may_command: Callable[[Origin], bool] = lambda origin: True
    may_answer: Callable[[Origin, Origin], bool] = lambda answerer, asker: answerer.person == asker.person


@dataclass(frozen=True, slots=True)
class TurnDependencies:
    graph: Graph
    agent: AgentSpec
    services: Services
    store: Store
    meter: Meter
    jobs: JobStore
    paths: DataPaths
    background: BackgroundCommands
    rules: Rules = field(default_factory=Rules)


def graph_config(thread: SessionKey) -> RunnableConfig:
    return {"configurable": {"thread_id": str(thread)}}
