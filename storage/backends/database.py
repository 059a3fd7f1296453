"""Defines the interface to SQLite and Postgres. Statements use the SQL that both accept, with `?` placeholders."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...

    def __iter__(self) -> Iterator[Any]: ...


class Connection(Protocol):
    data_folder: Path
    """The paths in stored values are relative to this folder."""

    def execute(self, statement: str, values: Sequence[Any] = ..., /) -> Rows: ...

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    """Runs each piece of work on another thread, and raises `StorageError` when the database fails."""

    async def read(self, work: Callable[[Connection], T]) -> T: ...

    async def write(self, work: Callable[[Connection], T], *, about: object = None, flushed: bool = False) -> T:
        """Run one transaction. Those with the same `str(about)` never overlap, even in different processes.

        Every commit survives a crash of the process. A flushed one also survives a power cut.
        """
        ...

    def prune_checkpoints(self, db: Connection, thread: str, keep: int) -> None:
        """Delete all but the thread's newest `keep` checkpoints."""
        ...
