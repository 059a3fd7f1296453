"""Provides the graph that `langgraph.json` names. Its agent comes from `ov.conf`, its checkpointer from the server."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from langchain_core.messages import BaseMessage

from ..config.loading import load_config
from ..core.agent import Limits
from ..core.context import Run
from ..core.messages import Origin
from ..graph.hosted import hosted_graph
from .bootstrap.runtime import Runtime, open_runtime

_config = load_config()
_held_until_exit = AsyncExitStack()
_opening = asyncio.Lock()
_runtime: Runtime | None = None


async def _open() -> Runtime:
    global _runtime
    async with _opening:
        _runtime = _runtime or await _held_until_exit.enter_async_context(open_runtime(_config, one_shot=True))
    return _runtime


async def _run_for(origin: Origin) -> Run:
    runtime = await _open()
    # In Studio, running a step again is the point, so no claim stands in its way.
    return Run(runtime.spec, replace(runtime.services, claims=None), origin)


async def _record(origin: Origin, turn: Sequence[BaseMessage]) -> None:
    await (await _open()).store.finish_turn(origin, turn)


graph = hosted_graph(_run_for, Limits(_config.bot.agents.max_tool_iterations), record=_record)
