"""Wraps a sandbox for a sender who may not change the workspace."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..core.errors import SandboxError
from ..core.ports.sandbox import CommandOutput, DirectoryEntry, Match, Query, Sandbox, TextPosition

_OUR_FOLDERS = (".tool-results", "attachments")


@dataclass(frozen=True, slots=True)
class ReadOnly:
    sandbox: Sandbox

    @property
    def description(self) -> str:
        return f"{self.sandbox.description} For this person, the workspace is read-only."

    async def canonical(self, path: str) -> str:
        return await self.sandbox.canonical(path)

    async def read(self, path: str, max_bytes: int) -> bytes:
        return await self.sandbox.read(path, max_bytes)

    async def excerpt(self, start: TextPosition, length: int, max_bytes: int) -> str | None:
        return await self.sandbox.excerpt(start, length, max_bytes)

    async def write(self, path: str, data: bytes) -> None:
        await self._check_ours(path)
        await self.sandbox.write(path, data)

    async def update(self, path: str, max_bytes: int, change: Callable[[bytes], bytes]) -> None:
        await self._check_ours(path)
        await self.sandbox.update(path, max_bytes, change)

    async def entries(self, path: str) -> list[DirectoryEntry]:
        return await self.sandbox.entries(path)

    async def search(self, query: Query) -> list[Match]:
        return await self.sandbox.search(query)

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = True) -> int:
        return await self.sandbox.run(command, working_dir, output, read_only=True)

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        return await self.sandbox.lacking(programs, variables)

    async def close(self) -> None:
        """Does nothing, because the sandbox belongs to the workspace and not to this view."""

    async def _check_ours(self, path: str) -> None:
        root, target = [PurePosixPath(await self.sandbox.canonical(each)) for each in (".", path)]
        if not any(root / folder in target.parents[:2] for folder in _OUR_FOLDERS):
            raise SandboxError("This person may not change the workspace.")
