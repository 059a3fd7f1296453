"""Stores each message of a thread once, however many checkpoints hold it.

LangGraph's savers write the whole list of messages at every step, so a turn's bytes would grow with the square of its
length. Here a message is a numbered row, and a checkpoint's metadata lists its rows as ranges. A checkpoint of the
first release has no such list, and holds its messages itself.
"""

import json
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.serde.base import SerializerProtocol

from .database import Connection

RANGES = "message_rows"
"""The key in a checkpoint's metadata."""
Ranges = list[list[int]]
Scope = tuple[str, str]
"""A thread's id, and the namespace of a subagent within it."""


class MessageRows:
    """Knows which message objects are stored already. The graph replaces a message and never changes one in place."""

    def __init__(self, serde: SerializerProtocol) -> None:
        self._serde = serde
        self._stored: dict[int, tuple[Scope, int, weakref.ref[BaseMessage]]] = {}

    def write(self, db: Connection, scope: Scope, messages: Sequence[BaseMessage]) -> list[int]:
        """Insert the messages that are new, and return the row of each. Call `remember` once that is committed."""
        known = [self._stored.get(id(message)) for message in messages]
        rows = [found[1] if found and found[0] == scope else 0 for found in known]
        if new := [index for index, row in enumerate(rows) if not row]:
            query = (
                "SELECT coalesce(max(position), 0) FROM checkpoint_messages WHERE thread_id = ? AND checkpoint_ns = ?"
            )
            (last,) = db.execute(query, scope).fetchone()
            for row, index in enumerate(new, start=last + 1):
                rows[index] = row
            values = [(*scope, rows[index], *self._serde.dumps_typed(messages[index])) for index in new]
            db.executemany("INSERT INTO checkpoint_messages VALUES (?, ?, ?, ?, ?)", values)
        return rows

    def read(self, db: Connection, scope: Scope, ranges: Ranges) -> list[BaseMessage]:
        """Raises `KeyError` if a row is missing."""
        rows = [row for first, last in ranges for row in range(first, last + 1)]
        query = (
            "SELECT position, type, message FROM checkpoint_messages"
            " WHERE thread_id = ? AND checkpoint_ns = ? AND position BETWEEN ? AND ?"
        )
        found = {row: packed for row, *packed in db.execute(query, (*scope, min(rows), max(rows)))} if rows else {}
        messages = [self._serde.loads_typed((found[row][0], bytes(found[row][1]))) for row in rows]
        self.remember(scope, messages, rows)
        return messages

    def remember(self, scope: Scope, messages: Sequence[BaseMessage], rows: Sequence[int]) -> None:
        for message, row in zip(messages, rows, strict=True):
            if (key := id(message)) not in self._stored:
                self._stored[key] = scope, row, weakref.ref(message, lambda _, key=key: self._stored.pop(key, None))


def as_ranges(rows: Iterable[int]) -> Ranges:
    ranges: Ranges = []
    for row in rows:
        if ranges and ranges[-1][1] + 1 == row:
            ranges[-1][1] = row
        else:
            ranges.append([row, row])
    return ranges


def delete_old_checkpoints(db: Connection, tables: Iterable[str], thread: str, keep: int) -> None:
    """Works for both of LangGraph's savers. Checkpoints in a namespace go too, since their subagents have ended."""
    query = (
        "SELECT checkpoint_id, metadata FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = ''"
        " ORDER BY checkpoint_id DESC LIMIT ?"
    )
    newest = db.execute(query, (thread, keep + 1)).fetchall()
    if len(newest) <= keep:
        return
    for table in tables:
        unwanted = f"DELETE FROM {table} WHERE thread_id = ? AND (checkpoint_id <= ? OR checkpoint_ns <> '')"
        db.execute(unwanted, (thread, newest[keep][0]))
    db.execute("DELETE FROM checkpoint_messages WHERE thread_id = ? AND checkpoint_ns > ''", (thread,))
    between = (
        "DELETE FROM checkpoint_messages WHERE thread_id = ? AND checkpoint_ns = '' AND position > ? AND position < ?"
    )
    kept_through = 0
    for first, last in [*sorted(pair for _, metadata in newest[:keep] for pair in _ranges_in(metadata)), [2**62] * 2]:
        if first > kept_through + 1:
            db.execute(between, (thread, kept_through, first))
        kept_through = max(kept_through, last)


def _ranges_in(metadata: Any) -> Ranges:
    """Postgres hands the metadata over parsed, and SQLite as bytes."""
    return (metadata if isinstance(metadata, dict) else json.loads(metadata)).get(RANGES, [])
