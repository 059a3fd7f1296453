"""What the rest of storage needs of SQLite or Postgres. Statements are in the SQL that both speak."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...

    def __iter__(self) -> Iterator[Any]: ...


class Connection(Protocol):
    def execute(self, statement: str, values: Sequence[Any] = ..., /) -> Rows: ...

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    """Work runs on another thread. Failures are `StorageError`."""

    async def read(self, work: Callable[[Connection], T]) -> T: ...

    async def write(self, work: Callable[[Connection], T], *, about: object = None, flushed: bool = False) -> T:
        """Run one transaction. Those `about` the same thing, by its `str`, exclude each other in every process.

        Any commit outlives the process; a flushed one also outlives a power cut.
        """
        ...

    def prune_checkpoints(self, db: Connection, thread: str, keep: int) -> None:
        """Delete all but the thread's newest `keep` checkpoints."""
        ...


def delete_old_checkpoints(db: Connection, tables: Iterable[str], thread: str, keep: int) -> None:
    """LangGraph's savers name these columns alike. Namespaces belong to subagents, which have ended."""
    newest_unwanted = db.execute(
        "SELECT checkpoint_id FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = ''"
        " ORDER BY checkpoint_id DESC LIMIT 1 OFFSET ?",
        (thread, keep),
    ).fetchone()
    for table in tables if newest_unwanted else ():
        db.execute(
            f"DELETE FROM {table} WHERE thread_id = ? AND (checkpoint_id <= ? OR checkpoint_ns <> '')",
            (thread, *newest_unwanted),
        )
