"""Implements LangGraph's async saver by running one of its blocking savers on our database's threads."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

T = TypeVar("T")
Saver = BaseCheckpointSaver[str]

_ALONE_IN_ITS_STEP = "~__pregel_pull"


class ThreadedSaver(Saver):
    """A subclass says where the blocking saver runs."""

    @abstractmethod
    def _reading(self, work: Callable[[Saver], T]) -> Awaitable[T]: ...

    @abstractmethod
    def _writing(self, work: Callable[[Saver], T]) -> Awaitable[T]: ...

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._reading(lambda saver: saver.get_tuple(config))

    async def alist(self, config: RunnableConfig | None, **selection: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._reading(lambda saver: [*saver.list(config, **selection)]):
            yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await self._writing(lambda saver: saver.put(config, checkpoint, metadata, new_versions))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if _is_worth_storing(writes, task_path):
            await self._writing(lambda saver: saver.put_writes(config, writes, task_id, task_path))


def _is_worth_storing(writes: Sequence[tuple[str, Any]], task_path: str) -> bool:
    """Skips the result of a node that ran alone and neither paused nor failed, since the next checkpoint has it."""
    return not task_path.startswith(_ALONE_IN_ITS_STEP) or any(channel in WRITES_IDX_MAP for channel, _ in writes)
