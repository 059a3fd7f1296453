"""Fires the `message.compact` event for the operator's hooks."""

from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from ...core.errors import MemoryUnavailable
from ...core.messages import Origin
from ...core.ports.memory import MemoryTurn
from ...memory.local import LocalMemory
from ...storage.store import Store
from ...tools.hooks import HookFailed, Hooks

_EVENT = "message.compact"
Sweep = Callable[[], Awaitable[None]]


async def announce_compaction(hooks: Hooks, store: Store, origin: Origin, sync: dict[str, Any], **more: object) -> None:
    if _EVENT not in hooks.by_event:
        return
    transcript = await store.transcripts.load(origin.key)
    metadata = transcript.metadata | {"openviking": sync}
    session = SimpleNamespace(key=origin.key, messages=transcript.lines, metadata=metadata)
    try:
        await hooks.fire(_EVENT, origin, None, {"session": session, **more})
    except HookFailed as failure:
        raise MemoryUnavailable(str(failure)) from failure


class HookedLocalMemory(LocalMemory):
    def __init__(self, keeps_facts: bool, hooks: Hooks, store: Store, sweep: Sweep | None = None) -> None:
        super().__init__(keeps_facts)
        self._hooks, self._store, self._sweep = hooks, store, sweep

    async def catch_up(self) -> None:
        if self._sweep:
            await self._sweep()

    async def absorb(self, run: MemoryTurn, conversation: str, summary: str) -> None:
        await announce_compaction(self._hooks, self._store, run.origin, {})
        await super().absorb(run, conversation, summary)

    async def remember(self, run: MemoryTurn, conversation: str) -> str:
        await announce_compaction(self._hooks, self._store, run.origin, {}, force_commit=True)
        return await super().remember(run, conversation)
