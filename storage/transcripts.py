"""`sessions/*.jsonl`: the full record of each conversation, in a form that VikingBot still loads.

Methods block unless they are async. Those that write are called inside a database transaction,
which is the lock between processes.
"""

import asyncio
import glob
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from langchain_core.messages import BaseMessage

from ..core.errors import StorageError
from ..core.session_key import SessionKey, portable_name
from ..core.text import storable
from .transcript_lines import Line, message_of, timestamp

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Transcript:
    header: Line = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    """The numbers of the lines that could not be read."""

    @property
    def metadata(self) -> Line:
        return self.header.get("metadata") or {}

    @property
    def key(self) -> SessionKey | None:
        try:
            fields = self.header.get("session_key_fields")
            return SessionKey(**fields) if fields else SessionKey.parse(self.header.get("session_key") or "")
        except (TypeError, ValueError):
            return None


class Transcripts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._archive = folder / "archive"

    def path(self, key: SessionKey) -> Path:
        return self.folder / f"{portable_name(str(key))}.jsonl"

    def existing(self, key: SessionKey) -> Path | None:
        """The session's file, under today's name or the unencoded one of older releases."""
        if (path := self.path(key)).exists():
            return path
        old_name = f"{key}.jsonl"
        # `os.path` answers False for a name that is too long or illegal, where `Path` raises.
        if Path(old_name).name == old_name and os.path.isfile(self.folder / old_name):  # noqa: PTH113
            return self.folder / old_name
        return None

    def archived(self, key: SessionKey) -> list[Path]:
        """The conversations that `/new` closed, oldest first."""
        return sorted(self._archive.glob(f"{glob.escape(self.path(key).stem)}.*.jsonl"))

    def read(self, key: SessionKey) -> Transcript:
        path = self.existing(key)
        return read_file(path) if path else Transcript()

    async def load(self, key: SessionKey) -> Transcript:
        try:
            return await asyncio.to_thread(self.read, key)
        except OSError as error:
            raise StorageError(f"The session's transcript cannot be read: {error}") from error

    async def recent(self, key: SessionKey, count: int) -> list[BaseMessage]:
        lines = (await self.load(key)).lines
        return [message_of(line) for line in lines[-count:] if line["content"]]

    def append(self, key: SessionKey, lines: Iterable[Line]) -> None:
        with self._ensure(key).open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                # A crash or an editor may have left the last line open.
                if file.read(1) != b"\n":
                    file.write(b"\n")
            file.write(b"".join(map(_dump, lines)))

    def change_metadata(self, key: SessionKey, change: Callable[[Line], None]) -> None:
        """Rewrite the first line and keep every other byte, damaged lines included."""
        path = self._ensure(key)
        header, body = _split(key, path)
        header["metadata"] = header.get("metadata") or {}
        change(header["metadata"])
        _replace(path, _dump(header | {"updated_at": timestamp()}) + body)

    def start_afresh(self, key: SessionKey) -> None:
        """Move the messages to the archive. The metadata stays."""
        path = self._ensure(key)
        header, body = _split(key, path)
        if body.strip():
            self._archive.mkdir(exist_ok=True)
            _replace(self._archive / f"{path.stem}.{datetime.now():%Y%m%dT%H%M%S%f}.jsonl", _dump(header) + body)
            _replace(path, _dump(header | {"updated_at": timestamp()}))

    def erase(self, key: SessionKey) -> None:
        for path in self.archived(key):
            path.unlink()
        while path := self.existing(key):
            path.unlink()

    def _ensure(self, key: SessionKey) -> Path:
        path, found = self.path(key), self.existing(key)
        if found is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_dump(_new_header(key)))
        elif found != path:
            found.rename(path)
        return path


def read_file(path: Path) -> Transcript:
    transcript = Transcript()
    with path.open("rb") as file:
        for number, line in _parse(file):
            if line.get("_type") == "metadata":
                transcript.header = line
            elif line.get("role") in ("user", "assistant") and isinstance(line.get("content") or "", str):
                transcript.lines.append(line | {"content": storable(line.get("content") or "")})
            else:
                transcript.damaged.append(number)
    if transcript.damaged:
        log.warning("%s: skipped damaged line %s; the file is kept", path, ", ".join(map(str, transcript.damaged[:20])))
    return transcript


def _parse(raw_lines: Iterable[bytes]) -> Iterator[tuple[int, Line]]:
    """Number and parse the lines that are not blank. A damaged one is empty."""
    for number, raw in enumerate(raw_lines, start=1):
        try:
            if not (text := raw.decode("utf-8-sig")).strip():
                continue
            line = json.loads(text)
        except (ValueError, RecursionError):
            line = {}
        yield number, line if isinstance(line, dict) else {}


def _split(key: SessionKey, path: Path) -> tuple[Line, bytes]:
    raw_lines = path.read_bytes().splitlines(keepends=True)
    number, first = next(_parse(raw_lines), (0, {}))
    if first.get("_type") == "metadata":
        return first, b"".join(raw_lines[number:])
    return _new_header(key), b"".join(raw_lines)


def _new_header(key: SessionKey) -> Line:
    now = timestamp()
    return {
        "_type": "metadata",
        "session_key": str(key),
        "session_key_fields": asdict(key),
        "created_at": now,
        "updated_at": now,
        "metadata": {"skip_heartbeat": True} if key.type == "cli" else {},
    }


def _dump(line: Line) -> bytes:
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".tmp")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
