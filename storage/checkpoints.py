"""LangGraph's SQLite saver, on our database's thread."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver

from .database import Connection, Database


class Checkpoints(SqliteSaver):
    """The library's async saver changes thread for every statement; this one does so once per operation."""

    def __init__(self, database: Database) -> None:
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
        await self._database.call(lambda: self.put_writes(config, writes, task_id, task_path))


def prune(db: Connection, thread: str, keep: int) -> None:
    """Delete all but the thread's newest `keep` checkpoints."""
    newest_unwanted = db.execute(
        "SELECT checkpoint_id FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = ''"
        " ORDER BY checkpoint_id DESC LIMIT 1 OFFSET ?",
        (thread, keep),
    ).fetchone()
    if newest_unwanted:
        for table in ("checkpoints", "writes"):
            db.execute(
                f"DELETE FROM {table} WHERE thread_id = ? AND (checkpoint_id <= ? OR checkpoint_ns <> '')",
                (thread, *newest_unwanted),
            )
