"""Answers one request. It runs inside a remote sandbox, so it may use only Python 3.8's standard library."""

from __future__ import annotations

import json
import os
import shutil
import stat
from base64 import b64encode
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from . import guest_commands, guest_search, guest_text
from .guest_files import ATTACHED, Refusal, Tree, locate, replace

MAX_ENTRIES = 50_000


class Guest:
    def __init__(self, root: str, state: str) -> None:
        Path(root).mkdir(parents=True, exist_ok=True)
        self._root = Path(root).resolve()
        self._state = Path(state)

    def canonical(self, path: str) -> str:
        return str(locate(self._root, path))

    def read(self, path: str, max_bytes: int) -> str:
        return b64encode(self._file(path, max_bytes).read_bytes()).decode()

    def excerpt(self, path: str, line: int, column: int, length: int, max_bytes: int) -> str | None:
        with self._file(path, max_bytes).open("rb") as file:
            return guest_text.excerpt(file, line, column, length)

    def write(self, path: str, data: bytes) -> None:
        file = locate(self._root, path)
        mode = stat.S_IMODE(_regular_file(file, path).st_mode) if file.exists() else None
        if mode is not None and not os.access(file, os.W_OK):
            raise Refusal(f"{path} is read-only.")
        replace(file, data, mode)

    def entries(self, path: str) -> list[tuple[str, bool]]:
        with os.scandir(self._folder(path)) as listing:
            found = [(entry.name, os.path.isdir(entry)) for entry in islice(listing, MAX_ENTRIES + 1)]  # noqa: PTH112
        if len(found) > MAX_ENTRIES:
            raise Refusal(f"{path} has over {MAX_ENTRIES} entries. Use a command such as find on it.")
        return found

    def search(self, path: str, pattern: str | None, glob: str | None, limit: int) -> list[Any]:
        start = locate(self._root, path)
        start.stat()
        place = {"top": str(self._root), "start": str(start.relative_to(self._root)), "hidden": []}
        answer = guest_search.search({**place, "ripgrep": shutil.which("rg")}, pattern, glob, limit)
        if "refusal" in answer:
            raise Refusal(answer["refusal"])
        return answer["matches"]

    def lacking(self, programs: list[str], variables: list[str]) -> list[str]:
        absent = [name for name in programs if not shutil.which(name)]
        return absent + [name for name in variables if not os.environ.get(name)]

    def start(self, job: str, command: str, path: str, env: dict[str, str], keep: int, background: bool) -> None:
        guest_commands.start(Path(job), command, self._folder(path), {**os.environ, **env}, keep, background)

    def feed(self, job: str, data: bytes) -> None:
        guest_commands.feed(Path(job), data)

    def poll(self, job: str, offsets: list[int], stop: bool) -> dict[str, Any]:
        return guest_commands.poll(Path(job), offsets, stop)

    def scan(self, skip_hidden: bool) -> dict[str, Any]:
        """The versions of the last sync are kept in the sandbox, so that a new one never looks like deleted files."""
        agreed, tree = self._load("agreed"), Tree(self._root, self._load("seen"))
        files, complete = tree.versions(agreed, skip_hidden)
        self._save("seen", tree.seen)
        return {"files": files, "complete": complete, "agreed": agreed}

    def take(self, versions: dict[str, str]) -> dict[str, str]:
        tree = Tree(self._root, self._load("seen"))
        found = {path: tree.take(path, version) for path, version in versions.items()}
        return {path: b64encode(data).decode() for path, data in found.items() if data is not None}

    def put(self, changes: list[list[Any]], settled: dict[str, str | None]) -> None:
        tree = Tree(self._root, self._load("seen"))
        done = {path: new for path, old, new, data in changes if tree.put(path, old, new, data)}
        agreed = {**self._load("agreed"), **settled, **done}
        self._save("agreed", {path: version for path, version in agreed.items() if version})

    def _file(self, path: str, max_bytes: int) -> Path:
        file = locate(self._root, path)
        if (size := _regular_file(file, path).st_size) > max_bytes:
            raise Refusal(
                f"{path} has {size} bytes, over the limit of {max_bytes}. Use a command such as head or grep on it."
            )
        return file

    def _folder(self, path: str) -> Path:
        folder = locate(self._root, path)
        if not stat.S_ISDIR(folder.stat().st_mode):
            raise Refusal(f"{path} is not a folder.")
        return folder

    def _load(self, name: str) -> dict[str, Any]:
        try:
            return json.loads((self._state / name).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def _save(self, name: str, value: dict[str, Any]) -> None:
        replace(self._state / name, json.dumps(value).encode())


def _regular_file(file: Path, path: str) -> os.stat_result:
    status = file.stat()
    if stat.S_ISDIR(status.st_mode):
        raise Refusal(f"{path} is a folder. Name a file in it.")
    if not stat.S_ISREG(status.st_mode):
        raise Refusal(f"{path} is a pipe, socket or device, not a regular file.")
    return status


def _attached(archive: ZipFile, found: dict[str, Any]) -> Any:
    """A map of paths could have the same key, but its value names no member."""
    return archive.read(found[ATTACHED]) if found.get(ATTACHED) in archive.namelist() else found


def main(archive: str) -> None:
    with ZipFile(archive) as opened:
        request = json.loads(opened.read("request.json"), object_hook=lambda found: _attached(opened, found))
    for scratch in (archive, *request["scratch_files"]):
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            Path(scratch).unlink()
    path = request["arguments"].get("path", request["root"])[:200]
    try:
        operation = getattr(Guest(request["root"], request["state"]), request["operation"])
        answer = {"value": operation(**request["arguments"])}
    except Refusal as refusal:
        answer = {"refusal": str(refusal)}
    except FileNotFoundError:
        answer = {"refusal": f"{path} does not exist. List its folder to see what does."}
    except OSError as error:
        answer = {"refusal": f"{path}: {error.strerror}."}
    except ValueError as error:
        answer = {"refusal": f"{path!r} is not a valid path: {error}."}
    Path(f"{archive}.answer").write_text(json.dumps(answer))
