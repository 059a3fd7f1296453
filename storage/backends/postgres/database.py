"""Postgres, used from a few threads that each hold a connection."""

import asyncio
import hashlib
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ....core.errors import ConfigError, StorageError, Superseded
from ....core.text import storable
from ..database import Connection, Rows, delete_old_checkpoints

T = TypeVar("T")
CONNECTIONS = 8
_DEFAULTS = {
    "application_name": "vikinggraph",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_UNREFERENCED_BLOBS = (
    "DELETE FROM checkpoint_blobs b WHERE thread_id = ? AND NOT EXISTS (SELECT 1 FROM checkpoints c"
    " WHERE c.thread_id = b.thread_id AND c.checkpoint_ns = b.checkpoint_ns"
    " AND c.checkpoint -> 'channel_versions' ->> b.channel = b.version)"
)
_fence = ContextVar[Sequence[int]]("fence", default=())


@contextmanager
def fenced_by(job_id: int) -> Generator[None]:
    """Inside, a write succeeds only while the job is still ours. A task that outlives the block is free again."""
    jobs = [job_id]
    token = _fence.set(jobs)
    try:
        yield
    finally:
        jobs.clear()
        _fence.reset(token)


class PostgresConnection:
    """A connection that takes the `?` placeholders of SQLite."""

    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        self.raw = raw

    def execute(self, statement: str, values: Sequence[Any] = (), /) -> Rows:
        return self.raw.execute(_translated(statement), [*map(storable_in_text, values)])

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        self.raw.cursor().executemany(_translated(statement), ([*map(storable_in_text, row)] for row in rows))


class PostgresDatabase:
    def __init__(self, url: str, takeover_seconds: float) -> None:
        self.conninfo, self.takeover_seconds = _conninfo(url), takeover_seconds
        self._threads = ThreadPoolExecutor(CONNECTIONS, "database")
        self._local = threading.local()
        self._links: set[PostgresConnection] = set()

    async def read(self, work: Callable[[PostgresConnection], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(self._run, work, None))

    async def write(self, work: Callable[[PostgresConnection], T], *, about: object = None, flushed: bool = False) -> T:
        """The server's `synchronous_commit` decides about flushing, and by default flushes all."""
        return await asyncio.wrap_future(self._transaction(work, about))

    def now(self, work: Callable[[PostgresConnection], T], about: object = None) -> T:
        """Blocks. Joins the work that this thread is doing, if it is one of ours; `about` makes it a write."""
        if link := getattr(self._local, "link", None):
            return work(link)
        return (
            self._threads.submit(self._run, work, None) if about is None else self._transaction(work, about)
        ).result()

    def prune_checkpoints(self, db: Connection, thread: str, keep: int) -> None:
        delete_old_checkpoints(db, ("checkpoints", "checkpoint_writes"), thread, keep)
        db.execute(_UNREFERENCED_BLOBS, (thread,))

    def close(self) -> None:
        """Blocks."""
        self._threads.shutdown(cancel_futures=True)
        for link in self._links:
            link.raw.close()

    def _transaction(self, work: Callable[[PostgresConnection], T], about: object) -> Future[T]:
        opening, jobs = ["BEGIN"], [*_fence.get()]
        if about is not None:
            digest = hashlib.sha256(str(about).encode(errors="surrogatepass")).digest()
            opening.append(f"SELECT pg_advisory_xact_lock({int.from_bytes(digest[:7])})")
        # Whoever takes a job over deletes its row first, and so waits for this transaction or precedes it.
        opening += [f"SELECT 1 FROM procrastinate_jobs WHERE id = {job_id:d} FOR KEY SHARE" for job_id in jobs]

        def begin(link: PostgresConnection) -> None:
            cursor = link.raw.execute("; ".join(opening).encode())
            if jobs and not cursor.set_result(-1).fetchone():
                raise Superseded("Another gateway has taken this work over.")

        return self._threads.submit(self._run, work, begin)

    def _run(self, work: Callable[[PostgresConnection], T], begin: Callable[[PostgresConnection], None] | None) -> T:
        try:
            link, result = self._attempt(work, begin)
            link.raw.commit()
            return result
        except psycopg.Error as error:
            raise unusable(error) from None

    def _attempt(
        self, work: Callable[[PostgresConnection], T], begin: Callable[[PostgresConnection], None] | None
    ) -> tuple[PostgresConnection, T]:
        """Nothing is committed yet, so work that meets a connection from before a restart can start again."""
        kept: PostgresConnection | None = getattr(self._local, "link", None)
        link = kept if kept and not kept.raw.closed else self._connect(kept)
        try:
            if begin:
                begin(link)
            return link, work(link)
        except BaseException:
            if not link.raw.closed:
                link.raw.rollback()
            elif link is kept:
                return self._attempt(work, begin)
            raise

    def _connect(self, broken: PostgresConnection | None) -> PostgresConnection:
        link = PostgresConnection(psycopg.connect(self.conninfo, autocommit=True))
        # A frozen gateway must not hold its locks for longer than its jobs.
        link.execute(f"SET idle_in_transaction_session_timeout = {int(self.takeover_seconds * 1000)}")
        self._links -= {broken}
        self._links.add(link)
        self._local.link = link
        return link


def unusable(error: psycopg.Error) -> StorageError:
    """Only the first line: the details can quote what was being stored."""
    return StorageError(f"The database cannot be used: {str(error).partition(chr(10))[0]}")


def storable_in_text(value: T) -> T | str:
    """Postgres keeps no NUL in a text. In our JSON it is escaped, and so survives."""
    return storable(value).replace("\0", "\ufffd") if isinstance(value, str) else value


@lru_cache(maxsize=512)
def _translated(statement: str) -> bytes:
    return statement.replace("%", "%%").replace("?", "%s").encode()


def _conninfo(url: str) -> str:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # their text can quote the password
        given = {}
    # An unescaped @ or / in a password would turn a part of it into the host, the port or the database's name.
    place, ports = f"{given.get('host')}{given.get('dbname')}", str(given.get("port", ""))
    is_torn = "@" in place or not set(ports) <= set("0123456789,")
    if not given or is_torn:
        raise ConfigError(
            "bot.gateway.database_url must look like postgresql://user:password@host:5432/database,"
            " with special characters percent-encoded."
        )
    return make_conninfo("", **_DEFAULTS | given)
