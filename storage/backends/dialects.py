"""Declares how SQLite and Postgres differ, and turns schema steps into the statements of either."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...core.errors import StorageError

Dialect = Literal["sqlite", "postgres"]
_SPELLINGS: dict[str, dict[Dialect, str]] = {
    "text": {"sqlite": "TEXT", "postgres": 'TEXT COLLATE "C"'},  # Both then sort by code point.
    "integer": {"sqlite": "INTEGER", "postgres": "BIGINT"},
    "serial": {"sqlite": "INTEGER", "postgres": "BIGSERIAL"},  # As a primary key, it numbers new rows.
    "real": {"sqlite": "REAL", "postgres": "DOUBLE PRECISION"},
    "bytes": {"sqlite": "BLOB", "postgres": "BYTEA"},
    "without_rowid": {"sqlite": "WITHOUT ROWID", "postgres": ""},
}


@dataclass(frozen=True, slots=True)
class Step:
    """One change to the schema. The shared statements run first, and then those of the database's own dialect.

    A statement names a row of `_SPELLINGS` in braces, as in `{text}`, and doubles a literal brace. A table that
    `migration.py` copies must have the same columns in both dialects.
    """

    shared: Sequence[str] = ()
    sqlite: Sequence[str] = ()
    postgres: Sequence[str] = ()

    def statements(self, dialect: Dialect) -> list[str]:
        words = {name: spellings[dialect] for name, spellings in _SPELLINGS.items()}
        own = self.sqlite if dialect == "sqlite" else self.postgres
        return [statement.format_map(words) for statement in (*self.shared, *own)]


def steps_after(version: int, steps: Sequence[Step], database: str) -> Iterator[tuple[int, Step]]:
    """Numbers the steps that a database still lacks. Refuses one that a newer release has upgraded."""
    if version > len(steps):
        raise StorageError(f"{database} was written by a newer release (schema {version}). Upgrade to open it.")
    return enumerate(steps[version:], start=version + 1)
