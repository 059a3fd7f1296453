"""The `direct` backend: confined file operations and unconfined commands on this machine."""

import asyncio
import shutil
import sys
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..config.root import Config
from ..core.errors import SandboxError
from ..core.sandbox import CommandOutput, DirectoryEntry
from ..core.text import clip
from .host_files import HostFiles
from .process import Processes, child_environment

_T = TypeVar("_T")


class DirectSandbox:
    def __init__(self, root: Path, *, extra_root: Path | None = None, pass_env: Collection[str] = ()) -> None:
        self._files = HostFiles(root, extra_root)
        self._processes = Processes()
        self._extra_root = extra_root
        self._pass_env = tuple(pass_env)

    @property
    def description(self) -> str:
        system = "macOS" if sys.platform == "darwin" else sys.platform.capitalize()
        extra = f" and {self._extra_root}" if self._extra_root else ""
        return (
            f"Relative paths and commands start in your workspace. File tools reach only the workspace{extra}. "
            f"Commands run unconfined on the real {system} host, with its files and network, so take care."
        )

    async def canonical(self, path: str) -> str:
        return str(await _in_thread(path, lambda: self._files.locate(path)))

    async def read(self, path: str, max_bytes: int) -> bytes:
        return await _in_thread(path, lambda: self._files.read(path, max_bytes))

    async def write(self, path: str, data: bytes) -> None:
        await _in_thread(path, lambda: self._files.write(path, data))

    async def entries(self, path: str) -> list[DirectoryEntry]:
        return await _in_thread(path, lambda: self._files.entries(path))

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = False) -> int:
        if read_only:
            raise SandboxError("An unconfined command cannot be kept from writing, so it was not run.")
        path = working_dir or "."
        # Models write bash, whatever they are told.
        shell, cwd = await _in_thread(path, lambda: (shutil.which("bash") or "/bin/sh", self._files.folder(path)))
        return await self._processes.run((shell, "-c", command), cwd, child_environment(self._pass_env), output)

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        environment = child_environment(self._pass_env)
        absent = await asyncio.to_thread(lambda: {name for name in programs if not shutil.which(name)})
        return absent | {name for name in variables if not environment.get(name)}

    async def close(self) -> None:
        await self._processes.close()


async def _in_thread(path: str, operation: Callable[[], _T]) -> _T:
    try:
        return await asyncio.to_thread(operation)
    except FileNotFoundError as error:
        raise SandboxError(f"{path} does not exist. List its folder to see what does.") from error
    except OSError as error:
        raise SandboxError(f"{clip(path, 200)}: {error.strerror}.") from error
    except ValueError as error:
        raise SandboxError(f"{clip(path, 200)!r} is not a valid path: {error}.") from error


@dataclass(frozen=True, slots=True)
class DirectBackend:
    config: Config
    can_run_read_only = False

    def sandbox(self, workspace_id: str, root: Path) -> DirectSandbox:
        extra = self.config.bot.sandbox.restrict_workspaces.get(workspace_id)
        extra_root = Path(extra).expanduser() if extra else None
        return DirectSandbox(root, extra_root=extra_root, pass_env=self.config.bot.tools.exec.pass_env)

    def allows_host(self, host: str) -> bool:
        return True


@asynccontextmanager
async def open_backend(config: Config) -> AsyncGenerator[DirectBackend]:
    yield DirectBackend(config)
