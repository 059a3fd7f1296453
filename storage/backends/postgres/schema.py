"""Brings a database to this release's schema, in one transaction, however many gateways start together."""

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from procrastinate.schema import SchemaManager

from ....core.errors import StorageError
from ..dialects import steps_after
from ..schema import STEPS
from .database import PostgresConnection, PostgresDatabase

OLDEST_SERVER = 14


class _SaverTables(PostgresSaver):
    """LangGraph builds its indexes concurrently, which Postgres refuses inside a transaction."""

    MIGRATIONS = tuple(step.replace(" CONCURRENTLY", "") for step in PostgresSaver.MIGRATIONS)  # pyright: ignore


def upgrade(database: PostgresDatabase) -> None:
    """Does blocking I/O: call it from a thread."""
    database.run_blocking(_upgrade, about="schema")


def _upgrade(db: PostgresConnection) -> None:
    if db.raw.info.server_version < OLDEST_SERVER * 10_000:
        raise StorageError(f"The database server is too old: Postgres {OLDEST_SERVER} or later is needed.")
    db.execute("CREATE TABLE IF NOT EXISTS vikinggraph_schema (version INTEGER PRIMARY KEY)")
    (version,) = db.execute("SELECT coalesce(max(version), 0) FROM vikinggraph_schema").fetchone()
    try:
        if version == 0:  # The migrations of a later Procrastinate must be added as steps of ours.
            db.raw.execute(SchemaManager.get_schema())
        for number, step in steps_after(version, STEPS, "The database"):
            for statement in step.statements("postgres"):
                db.raw.execute(statement.encode())
            db.execute("INSERT INTO vikinggraph_schema VALUES (?)", (number,))
    except (psycopg.errors.DuplicateTable, psycopg.errors.DuplicateObject) as error:
        raise StorageError(f"The database is another program's ({error}). Give the agent an empty one.") from None
    _SaverTables(db.raw).setup()
