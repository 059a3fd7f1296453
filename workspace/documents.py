"""Reads the files that go into the prompt, and notices when they change. Call it from a thread: it does file I/O."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ..core.system.safe_paths import LeadsOutside, NotRegular, pinned_path

MAX_DOCUMENT_CHARACTERS = 64_000
_CLOCK_TICK_NS = 50_000_000

_T = TypeVar("_T")
_Stamp = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    """The path is relative to the workspace."""
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def spellings(name: str) -> tuple[str, ...]:
    """Returns the ways in which people write a name such as `SOUL.md`, the usual one first."""
    return name, name.lower(), name.capitalize(), name.upper()


def as_saved(root: Path, name: str) -> str:
    """Returns the spelling of the name that exists in the folder, or else the name itself."""
    return next((each for each in spellings(name) if os.path.lexists(f"{root}/{each}")), name)


class Documents(Generic[_T]):
    """Caches the parsed files of one workspace. An unchanged file costs one `stat`."""

    def __init__(self, root: Path, parse: Callable[[str, str], _T]) -> None:
        self._root = root
        self._parse = parse
        self._known: dict[str, tuple[_Stamp | None, _T | Problem]] = {}

    def load(self, paths: Iterable[str]) -> dict[str, _T | Problem]:
        """Files that do not exist are left out."""
        root, known = str(self._root), {}
        for path in paths:
            try:
                status = os.stat(f"{root}/{path}")  # noqa: PTH116 (a Path costs more than the call)
                stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                entry = self._known.get(path)
                if entry is None or entry[0] != stamp:
                    # A file could change again within the clock's tick and keep its stamp.
                    settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK_NS
                    entry = (stamp if settled else None, self._read(path))
                known[path] = entry
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                known[path] = (None, Problem(path, f"cannot be read ({error.strerror})"))
        self._known = known
        return {path: entry[1] for path, entry in known.items()}

    def _read(self, path: str) -> _T | Problem:
        try:
            with pinned_path(self._root, path) as pinned, pinned.open("r", "utf-8-sig") as file:
                text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
        except LeadsOutside:
            return Problem(path, "is a link that leads out of the workspace")
        except NotRegular:
            return Problem(path, "is not a regular file")
        if "\0" in text:
            return Problem(path, "is not UTF-8 text")
        if len(text) > MAX_DOCUMENT_CHARACTERS:
            text = f"{text[:-1]}\n[Cut at {MAX_DOCUMENT_CHARACTERS} characters. The rest is in {path}]"
        return self._parse(path, text)
