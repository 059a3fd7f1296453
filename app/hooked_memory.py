"""Tells the operator's `message.compact` hooks what memory is told."""

from dataclasses import dataclass
from types import SimpleNamespace

from ..core.context import Memory, Recall, Run
from ..core.errors import MemoryUnavailable
from ..storage.transcripts import Transcripts
from ..tools.hooks import HookFailed, Hooks

_EVENT = "message.compact"


@dataclass(frozen=True, slots=True)
class HookedMemory:
    memory: Memory
    hooks: Hooks
    transcripts: Transcripts

    async def recall(self, run: Run, query: str) -> Recall:
        return await self.memory.recall(run, query)

    async def absorb(self, run: Run, conversation: str, summary: str) -> None:
        await self._fire(run)
        await self.memory.absorb(run, conversation, summary)

    async def remember(self, run: Run, conversation: str) -> str:
        await self._fire(run, force_commit=True)
        return await self.memory.remember(run, conversation)

    async def _fire(self, run: Run, **more: object) -> None:
        if _EVENT not in self.hooks.by_event:
            return
        transcript = await self.transcripts.load(run.origin.key)
        session = SimpleNamespace(key=run.origin.key, messages=transcript.lines, metadata=transcript.metadata)
        try:
            await self.hooks.fire(_EVENT, run.origin, run.openviking, {"session": session, **more})
        except HookFailed as failure:
            raise MemoryUnavailable(str(failure)) from failure
