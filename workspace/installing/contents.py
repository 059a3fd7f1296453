"""Holds a source's files in memory, so that all of it is checked before any of it is written."""

import posixpath
from dataclasses import dataclass, field

from ...core.errors import BadInput
from ...core.text import clip

MAX_FILES = 20_000
MAX_BYTES = 200 * 2**20
MAX_PATH_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class File:
    data: bytes
    """For a link, this is its target."""
    is_executable: bool = False
    is_link: bool = False


@dataclass(slots=True)
class Allowance:
    files: int = 0
    size: int = 0

    def spend(self, size: int) -> None:
        """Call it before reading a file."""
        self.files, self.size = self.files + 1, self.size + size
        if self.files > MAX_FILES or self.size > MAX_BYTES:
            raise BadInput(f"The source holds more than {MAX_FILES:,} files or {MAX_BYTES // 2**20} MiB.")


@dataclass(slots=True)
class Contents:
    files: dict[str, File] = field(default_factory=dict)
    allowance: Allowance = field(default_factory=Allowance)

    def add(self, path: str, file: File) -> None:
        parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
        if not parts or ".." in parts or path.startswith(("/", "\\")) or path[1:2] == ":":
            raise BadInput(f"The entry {clip(path, 200)!r} leads out of the folder.")
        if len(path) > MAX_PATH_CHARACTERS or "\0" in path:
            raise BadInput(f"The entry {clip(path, 200)!r} is not a usable path.")
        # A git folder can hold settings that run a program as soon as git is used nearby.
        if not any(part.lower() in (".git", "__macosx", "__pycache__") for part in parts):
            self.files["/".join(parts)] = file

    def below(self, folder: str) -> dict[str, File]:
        """Returns the files of one folder, by their paths in it. A link becomes a copy of what it names."""
        inside, copies = _below(self.files, folder), dict[str, File]()
        regular = {path: file for path, file in inside.items() if not file.is_link}
        for path in sorted(inside.keys() - regular.keys()):
            target = posixpath.normpath(
                posixpath.join(posixpath.dirname(path), inside[path].data.decode(errors="replace"))
            )
            named = {"": regular[target]} if target in regular else _below(regular, target)
            if not named:
                raise BadInput(f"The link {posixpath.join(folder, path)!r} leads to no file inside its skill's folder.")
            for name, file in named.items():
                self.allowance.spend(len(file.data))
                copies[f"{path}/{name}".rstrip("/")] = file
        return regular | copies


def _below(files: dict[str, File], folder: str) -> dict[str, File]:
    prefix = folder and f"{folder}/"
    return {path.removeprefix(prefix): file for path, file in files.items() if path.startswith(prefix)}
