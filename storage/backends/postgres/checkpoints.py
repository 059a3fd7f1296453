"""Runs LangGraph's Postgres saver inside our transactions, so that a superseded gateway cannot write a checkpoint."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.postgres import PostgresSaver

from ..database import Connection
from ..saver import Saver, ThreadedSaver
from ..serializer import CheckpointSerializer
from .database import PostgresDatabase, storable_in_text

T = TypeVar("T")


class PostgresCheckpoints(ThreadedSaver):
    get_next_version = PostgresSaver.get_next_version  # pyright: ignore[reportAssignmentType]

    def __init__(self, database: PostgresDatabase) -> None:
        super().__init__(serde=CheckpointSerializer(database.data_folder))
        self._database = database

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        stored = checkpoint.copy()  # The saver puts a plain string, such as the summary, into a JSONB column.
        stored["channel_values"] = {name: storable_in_text(value) for name, value in stored["channel_values"].items()}
        return await super().aput(config, stored, metadata, new_versions)

    def _reading(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]:
        return self._database.read(lambda db: work(PostgresSaver(db.raw, serde=self.serde), db))

    def _writing(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]:
        return self._database.write(lambda db: work(PostgresSaver(db.raw, serde=self.serde), db))
