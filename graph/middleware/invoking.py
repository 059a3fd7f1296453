"""Our nodes are always async, while a middleware's hooks are sync under `invoke` and async under `ainvoke`."""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.config import get_config

T = TypeVar("T")
_is_sync = ContextVar("is_sync", default=False)
_node_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("node_loop")


def noting_the_mode(node: Runnable[Any, Any]) -> Runnable[Any, Any]:
    """Wraps one of our nodes, so that `invoke` knows how the graph was called."""

    def run_sync(state: Any, config: RunnableConfig) -> Any:
        _is_sync.set(True)
        return node.invoke(state, config)

    async def run_async(state: Any, config: RunnableConfig) -> Any:
        _is_sync.set(False)
        return await node.ainvoke(state, config)

    return RunnableLambda(run_sync, run_async, name="middleware")


async def invoke(node: Runnable[Any, Any], given: Any) -> Any:
    """Runs one of LangChain's nodes in the way that the graph was called."""
    if not _is_sync.get():
        return await node.ainvoke(given, get_config())
    _node_loop.set(asyncio.get_running_loop())
    return await asyncio.to_thread(node.invoke, given, get_config())


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Lets a sync hook's thread run our own async code on the node's event loop."""
    return asyncio.run_coroutine_threadsafe(work, _node_loop.get()).result()
