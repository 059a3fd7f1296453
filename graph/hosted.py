"""Runs the graph in a host that knows nothing of our run context: LangGraph's server, or someone else's graph."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.runtime import get_runtime
from langgraph.types import Checkpointer

from ..core.agent import Limits
from ..core.context import Run
from ..core.history import answered, current_turn, is_answer
from ..core.messages import Origin
from ..core.session_key import SessionKey
from ..core.state import SessionState, SessionUpdate
from ..nodes.model_call import model_call
from .wiring import Graph, Node, wire

Recorder = Callable[[Origin, Sequence[BaseMessage]], Awaitable[None]]


def hosted_graph(
    run_for: Callable[[Origin], Awaitable[Run]],
    limits: Limits,
    checkpointer: Checkpointer = None,
    record: Recorder | None = None,
) -> Graph:
    """Events go to the `custom` stream, and `record` is given each answered turn."""

    def bind(node: Node) -> Any:
        async def run_node(state: SessionState, config: RunnableConfig) -> SessionUpdate:
            if isinstance(inherited := get_runtime().context, Run):  # A subagent brings its own context.
                return await node(state, inherited)
            run = await run_for(Origin(_key_of(config)))
            run.emit = get_stream_writer()
            if state["messages"]:
                run.turn_id = str(current_turn(state["messages"])[0].id)
            update = await node(state, run)
            if node is model_call and (added := update.get("messages")) and _is_new_answer(added[-1], state):
                turn = [*current_turn(state["messages"]), *added]
                if record:
                    await record(run.origin, turn)
                run.emit(answered(turn))
            return update

        def run_blocking(state: SessionState, config: RunnableConfig) -> SessionUpdate:
            return asyncio.run(run_node(state, config))

        return RunnableLambda(run_blocking, run_node, name=node.__name__)

    return wire(limits, checkpointer, bind, route=lambda router: router)


def _is_new_answer(message: BaseMessage, state: SessionState) -> bool:
    return is_answer(message) and all(message.id != earlier.id for earlier in state["messages"])


def _key_of(config: RunnableConfig) -> SessionKey:
    return SessionKey("graph", "default", str(config.get("configurable", {}).get("thread_id", "default")))
