"""Runs LangGraph's SQLite saver on our database's thread."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from langgraph.checkpoint.sqlite import SqliteSaver

from ..database import Connection
from ..saver import Saver, ThreadedSaver
from ..serializer import CheckpointSerializer
from .database import SqliteDatabase

T = TypeVar("T")


class SqliteCheckpoints(ThreadedSaver, SqliteSaver):
    """The library's async saver changes thread for every statement; this one does so once per operation."""

    def __init__(self, database: SqliteDatabase) -> None:
        super().__init__(database.connection, serde=CheckpointSerializer(database.connection.data_folder))
        self._database = database

    def _reading(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]:
        return self._database.read(lambda db: work(self, db))

    def _writing(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]:
        return self._database.write(lambda db: work(self, db))  # The library's saver commits as its last step.
