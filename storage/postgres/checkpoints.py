"""LangGraph's Postgres saver, inside our transactions, so that a superseded gateway cannot write a checkpoint."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.postgres import PostgresSaver

from ..step_writes import is_worth_storing
from .database import Link, PostgresDatabase, storable_in_text


class PostgresCheckpoints(BaseCheckpointSaver[str]):
    get_next_version = PostgresSaver.get_next_version  # pyright: ignore[reportAssignmentType]

    def __init__(self, database: PostgresDatabase) -> None:
        super().__init__()
        self._database = database

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._database.read(lambda db: self._saver(db).get_tuple(config))

    async def alist(self, config: RunnableConfig | None, **selection: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._database.read(lambda db: [*self._saver(db).list(config, **selection)]):
            yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        stored = checkpoint.copy()  # the saver puts a plain string, such as the summary, into a JSONB column
        stored["channel_values"] = {name: storable_in_text(value) for name, value in stored["channel_values"].items()}
        return await self._database.write(lambda db: self._saver(db).put(config, stored, metadata, new_versions))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if is_worth_storing(writes, task_path):
            await self._database.write(lambda db: self._saver(db).put_writes(config, writes, task_id, task_path))

    def _saver(self, db: Link) -> PostgresSaver:
        return PostgresSaver(db.raw, serde=self.serde)
