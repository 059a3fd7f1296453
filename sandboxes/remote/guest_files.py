"""File operations for both ends of a mirror. A remote sandbox runs them with only Python 3.8's standard library."""

from __future__ import annotations

import hashlib
import os
import stat
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

MAX_FILES = 5000
MAX_FILE_BYTES = 50 * 2**20
MAX_TOTAL_BYTES = 500 * 2**20
REBUILT_FOLDERS = ("node_modules", ".venv", "__pycache__", ".cache")
UNCOPIED = "uncopied"
ATTACHED = "=attached"
"""In a request, an object with this key stands for the bytes of the archive member that it names."""
_PROMPT_FOLDERS = ("skills", "memory")


class Refusal(Exception):
    """A request was refused. The message is written for the model."""


def locate(root: Path, path: str) -> Path:
    real = Path(os.path.realpath(root / path))
    if os.path.realpath(real) != str(real):
        raise Refusal(f"{path} leads through a loop of symbolic links.")
    if root not in (real, *real.parents):
        raise Refusal(f"{path} is outside the workspace. Use a path inside it, such as notes/todo.txt.")
    return real


def replace(file: Path, data: bytes, mode: int | None = None) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def size_of(version: str) -> int:
    return 0 if version == UNCOPIED else abs(int(version.partition(":")[0]))


class Tree:
    """A folder whose files have versions: `size:executable:digest`, UNCOPIED, or None for an absent one."""

    def __init__(self, root: Path, seen: dict[str, list[str]] | None = None) -> None:
        self.root = Path(os.path.realpath(root))
        self.seen = seen or {}

    def versions(self, known: Iterable[str], skip_hidden: bool) -> tuple[dict[str, str], bool]:
        """Return each file's version, and whether the list is complete. A `known` path is never cut from it."""
        known = set(known)
        found: dict[str, str] = {}
        complete = True
        for path in chain(known, (path for path in self._walk(skip_hidden) if path not in known)):
            if len(found) >= MAX_FILES and path not in known:
                complete = False
                break
            if version := self.version(path):
                found[path] = version
        self.seen = {path: self.seen[path] for path in found if path in self.seen}
        return found, complete

    def version(self, path: str) -> str | None:
        file = self.root / path
        try:
            if self.root not in file.parents or os.path.realpath(file) != str(file):
                return UNCOPIED
            status = file.stat()
            if stat.S_ISDIR(status.st_mode):
                return None
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                return UNCOPIED
            stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            if self.seen.get(path, [""])[0] != stamp:
                with file.open("rb") as opened:
                    chunks = iter(lambda: opened.read(2**16), b"")
                    self.seen[path] = [stamp, version_of(chunks, bool(status.st_mode & stat.S_IXUSR))]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError):
            return UNCOPIED
        return self.seen[path][1]

    def take(self, path: str, version: str) -> bytes | None:
        """Return the file's content, or None if it no longer has this version."""
        try:
            return (self.root / path).read_bytes() if self.version(path) == version else None
        except OSError:
            return None

    def put(self, path: str, old: str | None, new: str | None, data: bytes) -> bool:
        """Replace or delete the file, unless it has changed since it had the version `old`."""
        if old == UNCOPIED or self.version(path) != old:
            return False
        file = self.root / path
        try:
            if new is None:
                file.unlink()
            else:
                mode = file.stat().st_mode & 0o666 if old else 0o644
                if file.is_dir():
                    file.rmdir()
                replace(file, data, mode | (mode & 0o444) >> 2 if ":x:" in new else mode)
        except OSError:
            return False
        return True

    def _walk(self, skip_hidden: bool) -> Iterator[str]:
        for folder, folders, names in os.walk(self.root):
            here = Path(folder).relative_to(self.root)
            if skip_hidden and not here.parts:
                folders[:] = [name for name in folders if name == ".tool-results" or not name.startswith(".")]
                names = [name for name in names if not name.startswith(".")]
            folders[:] = sorted(set(folders) - set(REBUILT_FOLDERS), key=lambda name: name not in _PROMPT_FOLDERS)
            yield from (str(here / name) for name in names if not Path(folder, name).is_symlink())


def version_of(chunks: Iterable[bytes], executable: bool) -> str:
    size, digest = 0, hashlib.sha256()
    for chunk in chunks:
        size += len(chunk)
        digest.update(chunk)
    return f"{size}:{'x' if executable else '-'}:{digest.hexdigest()[:32]}"
