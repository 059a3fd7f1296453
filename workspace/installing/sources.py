"""Reads the place that a skill comes from. Everything here blocks."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from ...core.errors import BadInput
from .contents import MAX_BYTES, Contents, File
from .git import read_repository

Download = Callable[[str, int], bytes]
"""Gets a URL's content, and refuses more than the given number of bytes."""

_REMOTE = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True, slots=True)
class Source:
    location: str
    ref: str | None = None

    @classmethod
    def parse(cls, text: str, ref: str | None = None) -> Self:
        if re.match(r"https?://[^/]*@", text, re.IGNORECASE):
            raise BadInput("A URL may not hold credentials, because it is stored. Use SSH or git's credential helper.")
        return cls(text if _REMOTE.match(text) else str(Path(text).expanduser().resolve()), ref)

    @property
    def name(self) -> str:
        return re.sub(r"(?i)\.(git|zip|skill)$", "", re.split("[/:]", self._without_query.rstrip("/"))[-1])

    @property
    def _without_query(self) -> str:
        return self.location.partition("?")[0]

    def read(self, download: Download) -> Contents:
        is_remote = _REMOTE.match(self.location)
        is_zip_url = re.fullmatch(r"(?i)https?://.*\.(zip|skill)", self._without_query)
        if is_remote and not is_zip_url:
            return read_repository(self.location, self.ref)
        if self.ref:
            raise BadInput("--ref goes only with a git URL. For a repository on this machine, use file://<path>.")
        if is_zip_url:
            return _read_zip(io.BytesIO(download(self.location, MAX_BYTES)))
        if (path := Path(self.location)).is_dir():
            return read_folder(path)
        if not path.is_file():
            raise BadInput(f"{path} is not a git URL, a folder or a zip file.")
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is larger than {MAX_BYTES // 2**20} MiB.")
        with path.open("rb") as file:
            return _read_zip(file)


def read_folder(root: Path) -> Contents:
    contents, folders = Contents(), [root]
    while folders:
        for path in folders.pop().iterdir():
            status, name = path.lstat(), path.relative_to(root).as_posix()
            if stat.S_ISDIR(status.st_mode):
                folders += [path] if path.name != ".git" else []
                continue
            contents.allowance.spend(status.st_size)
            if stat.S_ISLNK(status.st_mode):
                contents.add(name, File(os.fsencode(path.readlink()), is_link=True))
            elif stat.S_ISREG(status.st_mode):
                contents.add(name, File(path.read_bytes(), bool(status.st_mode & stat.S_IXUSR)))
    return contents


def _read_zip(file: IO[bytes]) -> Contents:
    contents = Contents()
    try:
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            for entry in entries:
                contents.allowance.spend(entry.file_size)
                # Python unpacks the other methods without a bound, whatever size the entry declares.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                    raise BadInput("The zip file is encrypted, or packed with a method other than Deflate.")
            for entry in entries:
                mode = entry.external_attr >> 16
                with archive.open(entry) as packed:
                    data = packed.read(entry.file_size)
                contents.add(entry.filename, File(data, bool(mode & stat.S_IXUSR), stat.S_ISLNK(mode)))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise BadInput(f"The zip file cannot be read: {error}.") from error
    return contents
