"""The graph that `langgraph.json` names. Its services come from `ov.conf`, its checkpointer from the server."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from langchain_core.messages import BaseMessage

from ..config.loading import load_config
from ..core.context import Limits, Services
from ..core.messages import Origin
from ..graph.hosted import hosted_graph
from .bootstrap.runtime import Runtime, open_runtime

_config = load_config()
_held_until_exit = AsyncExitStack()
_opening = asyncio.Lock()
_agent: Runtime | None = None


async def _open() -> Runtime:
    global _agent
    async with _opening:
        _agent = _agent or await _held_until_exit.enter_async_context(open_runtime(_config, one_shot=True))
    return _agent


async def _services() -> Services:
    # In Studio, running a step again is the point, so no claim stands in its way.
    return replace((await _open()).services, claims=None)


async def _record(origin: Origin, turn: Sequence[BaseMessage]) -> None:
    await (await _open()).store.finish_turn(origin, turn)


graph = hosted_graph(_services, Limits(_config.bot.agents.max_tool_iterations), record=_record)
