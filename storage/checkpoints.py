"""LangGraph's SQLite saver, on our database's thread."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver

from .sqlite import SqliteDatabase
from .step_writes import is_worth_storing


class SqliteCheckpoints(SqliteSaver):
    """The library's async saver changes thread for every statement; this one does so once per operation."""

    def __init__(self, database: SqliteDatabase) -> None:
        super().__init__(database.connection)
        self._database = database

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._database.call(lambda: self.get_tuple(config))

    async def alist(self, config: RunnableConfig | None, **selection: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._database.call(lambda: [*self.list(config, **selection)]):
            yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await self._database.call(lambda: self.put(config, checkpoint, metadata, new_versions))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if is_worth_storing(writes, task_path):
            await self._database.call(lambda: self.put_writes(config, writes, task_id, task_path))
