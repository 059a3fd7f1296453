"""Files of this machine, confined to given folders. Everything here blocks."""

import os
import stat
import uuid
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..core.errors import SandboxError
from ..core.sandbox import DirectoryEntry

MAX_ENTRIES = 50_000


class HostFiles:
    def __init__(self, root: Path, extra_root: Path | None = None) -> None:
        self._root = root
        self._allowed = (root, extra_root) if extra_root else (root,)

    def locate(self, path: str) -> Path:
        real = Path(os.path.realpath(self._root / path))
        # At a loop, realpath gives up and leaves the links after it unresolved.
        if os.path.realpath(real) != str(real):
            raise SandboxError(f"{path} leads through a loop of symbolic links.")
        if not any(real.is_relative_to(os.path.realpath(folder)) for folder in self._allowed):
            raise SandboxError(f"{path} is outside the workspace. Use a path inside it, such as notes/todo.txt.")
        return real

    def folder(self, path: str) -> Path:
        real = self.locate(path)
        if not stat.S_ISDIR(real.stat().st_mode):
            raise SandboxError(f"{path} is not a folder.")
        return real

    def read(self, path: str, max_bytes: int) -> bytes:
        real = self.locate(path)
        if (size := _regular_file(real, path).st_size) > max_bytes:
            raise SandboxError(
                f"{path} has {size} bytes, over the limit of {max_bytes}. Use a command such as head or grep on it."
            )
        return real.read_bytes()

    def write(self, path: str, data: bytes) -> None:
        real = self.locate(path)
        try:
            previous = _regular_file(real, path)
        except FileNotFoundError:
            previous = None
            real.parent.mkdir(parents=True, exist_ok=True)
        if previous and not os.access(real, os.W_OK):
            raise SandboxError(f"{path} is read-only.")
        draft = real.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("xb") as file:
                if previous:
                    with suppress(PermissionError):  # Only root may give a file away.
                        os.fchown(file.fileno(), previous.st_uid, previous.st_gid)
                    os.fchmod(file.fileno(), stat.S_IMODE(previous.st_mode))
                file.write(data)
            draft.replace(real)
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    def entries(self, path: str) -> list[DirectoryEntry]:
        with os.scandir(self.folder(path)) as listing:
            found = [DirectoryEntry(entry.name, _is_folder(entry)) for entry in islice(listing, MAX_ENTRIES + 1)]
        if len(found) > MAX_ENTRIES:
            raise SandboxError(f"{path} has over {MAX_ENTRIES} entries. Use a command such as find on it.")
        return found


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads nowhere must not spoil the listing.
        return False


def _regular_file(real: Path, path: str) -> os.stat_result:
    status = real.stat()
    if stat.S_ISDIR(status.st_mode):
        raise SandboxError(f"{path} is a folder. Name a file in it.")
    if not stat.S_ISREG(status.st_mode):
        raise SandboxError(f"{path} is a pipe, socket or device, not a regular file.")
    return status
