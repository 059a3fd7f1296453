"""Brings a database to this release's schema, in one transaction, however many gateways start together."""

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from procrastinate.schema import SchemaManager

from ....core.errors import StorageError
from ..schema import STEPS
from .database import PostgresConnection, PostgresDatabase

OLDEST_SERVER = 14
_WORDS = {
    "INTEGER PRIMARY KEY": "BIGSERIAL PRIMARY KEY",
    "INTEGER": "BIGINT",
    "REAL": "DOUBLE PRECISION",
    "TEXT": 'TEXT COLLATE "C"',
    " WITHOUT ROWID": "",
}
_OWN_STEPS = {
    1: (
        "CREATE TABLE files (name TEXT, part INTEGER, content BYTEA NOT NULL, PRIMARY KEY (name, part))",
        "CREATE INDEX files_by_name ON files (name) WHERE part = 0",
        "CREATE TABLE endings (id TEXT PRIMARY KEY, ended TEXT NOT NULL, at TIMESTAMPTZ NOT NULL DEFAULT now())",
        "CREATE INDEX endings_by_age ON endings (at)",
    )
}


class _SaverTables(PostgresSaver):
    MIGRATIONS = tuple(step.replace(" CONCURRENTLY", "") for step in PostgresSaver.MIGRATIONS)  # pyright: ignore


def upgrade(database: PostgresDatabase) -> None:
    """Blocks."""
    database.now(_upgrade, about="schema")


def _upgrade(db: PostgresConnection) -> None:
    if db.raw.info.server_version < OLDEST_SERVER * 10_000:
        raise StorageError(f"The database server is too old: Postgres {OLDEST_SERVER} or later is needed.")
    db.execute("CREATE TABLE IF NOT EXISTS vikinggraph_schema (version INTEGER PRIMARY KEY)")
    (version,) = db.execute("SELECT coalesce(max(version), 0) FROM vikinggraph_schema").fetchone()
    if version > len(STEPS):
        raise StorageError(f"The database was written by a newer release (schema {version}). Upgrade to open it.")
    try:
        if version == 0:  # a later Procrastinate's migrations become steps of ours
            db.raw.execute(SchemaManager.get_schema())
        for number, step in enumerate(STEPS[version:], start=version + 1):
            for statement in (*step, *_OWN_STEPS.get(number, ())):
                db.execute(_translated(statement))
            db.execute("INSERT INTO vikinggraph_schema VALUES (?)", (number,))
    except (psycopg.errors.DuplicateTable, psycopg.errors.DuplicateObject) as error:
        raise StorageError(f"The database is another program's ({error}). Give the agent an empty one.") from None
    _SaverTables(db.raw).setup()


def _translated(statement: str) -> str:
    for theirs, ours in _WORDS.items():
        statement = statement.replace(theirs, ours)
    return statement
