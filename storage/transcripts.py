"""`sessions/*.jsonl`: the full record of each conversation, in a form that VikingBot still loads.

Methods block unless they are async. Those that write are called inside a database transaction,
which is the lock between processes.
"""

import asyncio
import glob
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from langchain_core.messages import BaseMessage

from ..core.errors import StorageError
from ..core.session_key import SessionKey, portable_name
from ..core.text import storable
from .transcript_lines import Line, message_of, moment, timestamp

log = logging.getLogger(__name__)
T = TypeVar("T")
DAMAGED_LINES_NAMED = 20
_TAIL_BYTES = 2**12


@dataclass(slots=True)
class Transcript:
    header: Line = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    """The numbers of the lines that could not be read."""

    @property
    def metadata(self) -> Line:
        metadata = self.header.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def updated_at(self) -> datetime | None:
        """Appending leaves the first line as it was, so the newest message counts too."""
        newest = (moment(line.get("timestamp")) for line in self.lines[-1:])
        return max(filter(None, (moment(self.header.get("updated_at")), *newest)), default=None)

    @property
    def key(self) -> SessionKey | None:
        match self.header:
            case {"session_key_fields": {"type": str(kind), "channel_id": str(channel), "chat_id": str(chat)}}:
                return SessionKey(kind, channel, chat)
            case {"session_key": str(name)}:
                return _key_named(name)
            case _:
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

    def archives(self) -> dict[Path, list[Path]]:
        """`archived` for all sessions at once, by their `path`."""
        found: dict[Path, list[Path]] = {}
        for path in sorted(self._archive.glob("*.jsonl")):
            found.setdefault(self.folder / f"{path.stem.rpartition('.')[0]}.jsonl", []).append(path)
        return found

    def sessions(self) -> list[SessionKey]:
        """Every session that has a file, found without reading its messages."""
        found: dict[SessionKey, None] = {}
        for path in sorted(self.folder.glob("*.jsonl")):
            if key := self.key_of(path):
                found[key] = None
            else:
                log.warning("%s: skipped, because it is not a readable file named after its session", path)
        return [*found]

    def key_of(self, path: Path) -> SessionKey | None:
        """The session that the first line names or, if that line is damaged, the one that the file's name does."""
        try:
            with path.open("rb") as file:
                _, first = next(_parse(file), (0, {}))
        except OSError:
            return None
        keys = (Transcript(first).key, _key_named(unquote(path.stem.rpartition("~")[0])), _key_named(path.stem))
        return next((key for key in keys if key and path.name in (self.path(key).name, f"{key}.jsonl")), None)

    def read(self, key: SessionKey) -> Transcript:
        path = self.existing(key)
        return read_file(path) if path else Transcript()

    async def load(self, key: SessionKey) -> Transcript:
        return await _off_the_loop(lambda: self.read(key))

    async def recent(self, key: SessionKey, count: int) -> list[BaseMessage]:
        lines = await _off_the_loop(lambda: self.tail(key, count))
        return [message_of(line) for line in lines if line["content"]]

    def tail(self, key: SessionKey, count: int) -> list[Line]:
        """The last messages, read from the file's end."""
        if not (path := self.existing(key)):
            return []
        lines: list[Line] = []
        for _, line in _parse(_backwards(path)):
            if message := _message(line):
                lines.append(message)
            elif line.get("_type") != "metadata":
                log.warning("%s: skipped a damaged line near the end; the file is kept", path)
            if len(lines) >= count:
                break
        return lines[::-1]

    def append(self, key: SessionKey, lines: Iterable[Line]) -> None:
        with self._ensure(key).open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                # A crash or an editor may have left the last line open.
                if file.read(1) != b"\n":
                    file.write(b"\n")
            else:
                file.write(_dump(_new_header(key)))
            file.write(b"".join(map(_dump, lines)))

    def change_metadata(self, key: SessionKey, change: Callable[[Line], None]) -> None:
        """Rewrite the first line and keep every other byte, damaged lines included."""
        path = self._ensure(key)
        header, body = _split(key, path)
        header["metadata"] = Transcript(header).metadata
        change(header["metadata"])
        _replace(path, _dump(header | {"updated_at": timestamp()}) + body, path)

    def start_afresh(self, key: SessionKey) -> None:
        """Move the messages to the archive. The metadata stays."""
        path = self._ensure(key)
        header, body = _split(key, path)
        if body.strip():
            self._archive.mkdir(exist_ok=True)
            closed = self._archive / f"{path.stem}.{datetime.now():%Y%m%dT%H%M%S%f}.jsonl"
            _replace(closed, _dump(header) + body, path)
            _replace(path, _dump(header | {"updated_at": timestamp()}), path)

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
            elif message := _message(line):
                transcript.lines.append(message)
            else:
                transcript.damaged.append(number)
    if transcript.damaged:
        numbers = ", ".join(map(str, transcript.damaged[:DAMAGED_LINES_NAMED]))
        log.warning("%s: skipped damaged line %s; the file is kept", path, numbers)
    return transcript


async def _off_the_loop(read: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(read)
    except OSError as error:
        raise StorageError(f"The session's transcript cannot be read: {error}") from error


def _key_named(name: str) -> SessionKey | None:
    try:
        return SessionKey.parse(name)
    except ValueError:
        return None


def _message(line: Line) -> Line | None:
    content = line.get("content") or ""
    if line.get("role") in ("user", "assistant") and isinstance(content, str):
        return line | {"content": storable(content)}
    return None


def _backwards(path: Path) -> Iterator[bytes]:
    """The file's lines, last first. Blocks double, so that a long line is not copied over and over."""
    with path.open("rb") as file:
        end, size, partial = file.seek(0, os.SEEK_END), _TAIL_BYTES, b""
        while end:
            start = file.seek(max(0, end - size))
            partial, *whole = (file.read(end - start) + partial).split(b"\n")
            yield from reversed(whole)
            end, size = start, size * 2
        yield partial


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
    with path.open("rb") as file:
        raw_lines = file.readlines()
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


def _replace(path: Path, content: bytes, original: Path) -> None:
    draft = path.with_suffix(".tmp")
    with draft.open("wb") as file:
        shutil.copymode(original, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
