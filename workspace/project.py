"""Lets a terminal session work in a project folder, while our own files stay in its usual workspace."""

import asyncio
import os
import posixpath
import re
from collections.abc import Callable, Collection
from pathlib import Path

from ..core.ports.sandbox import CommandOutput, DirectoryEntry, Match, Query, Sandbox, TextPosition
from ..core.session_key import SessionKey

_SEPARATOR = "::"
_SAVED = re.compile(r"(\.tool-results|attachments/[0-9a-f]{8})(/|$)")
_SEEDED = re.compile(r"(skills/[^/]+|memory/(MEMORY|HISTORY)\.md)(/|$)")


def project_session(folder: Path, name: str) -> SessionKey:
    """The key holds the folder, so a cron job or a resumed turn works there too, whichever process runs it."""
    return SessionKey("cli", "default", f"{folder}{_SEPARATOR}{name.replace(':', '%3A')}")


def project_of(key: SessionKey) -> Path | None:
    """No HTTP caller can name a folder this way, because their chat ids begin with their scope."""
    folder = key.chat_id.rpartition(_SEPARATOR)[0]
    return Path(folder) if key.channel_key() == "cli__default" and folder.startswith("/") else None


class ProjectSandbox:
    """Is the project's sandbox, except that the paths of our own files lead to the usual workspace."""

    def __init__(self, project: Sandbox, root: Path, usual: Sandbox, usual_root: Path) -> None:
        self._project, self._root = project, root
        self._usual, self._usual_root = usual, usual_root

    @property
    def description(self) -> str:
        return (
            f"{self._project.description} The workspace is the user's project. File tools find skills/, attachments/"
            f" and .tool-results/ as usual, but they are really in {self._usual_root}."
        )

    async def canonical(self, path: str) -> str:
        return await self._project.canonical(path)

    async def read(self, path: str, max_bytes: int) -> bytes:
        return await (await self._holder(path)).read(path, max_bytes)

    async def excerpt(self, start: TextPosition, length: int, max_bytes: int) -> str | None:
        return await (await self._holder(start.path)).excerpt(start, length, max_bytes)

    async def write(self, path: str, data: bytes) -> None:
        await (await self._holder(path)).write(path, data)

    async def update(self, path: str, max_bytes: int, change: Callable[[bytes], bytes]) -> None:
        await (await self._holder(path)).update(path, max_bytes, change)

    async def entries(self, path: str) -> list[DirectoryEntry]:
        return await (await self._holder(path)).entries(path)

    async def search(self, query: Query) -> list[Match]:
        return await (await self._holder(query.path)).search(query)

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = False) -> int:
        return await self._project.run(command, working_dir, output, read_only)

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        return await self._project.lacking(programs, variables)

    async def close(self) -> None:
        await self._project.close()
        await self._usual.close()

    async def _holder(self, path: str) -> Sandbox:
        path = posixpath.normpath(path)
        seeded = _SEEDED.match(path)
        is_ours = _SAVED.match(path) or (seeded and await asyncio.to_thread(self._is_only_ours, seeded[1]))
        return self._usual if is_ours else self._project

    def _is_only_ours(self, path: str) -> bool:
        """A project may have a `skills` or `memory` folder of its own, and that comes first."""
        return os.path.lexists(self._usual_root / path) and not os.path.lexists(self._root / path)
