"""The `docker` backend: commands run in a container that has the workspace mounted."""

import asyncio
import os
import shutil
from collections.abc import AsyncGenerator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ...config.root import Config
from ...core.errors import ConfigError, SandboxError
from ...core.ports.sandbox import CommandOutput, DirectoryEntry, Match, Query, TextPosition
from ..host.direct import DirectSandbox
from .command import run_command
from .container import OWNER_LABEL, WORKSPACE, Container, stop
from .engine import SETTINGS, Engine, call_docker, connect, inspect_engine, require_limits

# Models write bash, whatever they are told.
_SHELL = ("sh", "-c", 'exec "$(command -v bash || echo sh)" -c "$1"', "sh")
_LACKING_PROGRAMS = 'for name; do command -v -- "$name" >/dev/null || printf "%s\\n" "$name"; done'
_LACKING_VARIABLES = 'for name; do [ -n "$(printenv -- "$name")" ] || printf "%s\\n" "$name"; done'
_MAX_COMMAND_BYTES = 128_000


class DockerSandbox:
    def __init__(self, engine: Engine, owner: str, root: Path, environment: Mapping[str, str]) -> None:
        self._engine = engine
        self._root = root.resolve()
        self._files = DirectSandbox(self._root, offers_commands=False)
        self._environment = environment
        self._writable = Container(engine, owner, self._root)
        self._read_only = Container(engine, owner, self._root, read_only=True)

    @property
    def description(self) -> str:
        settings = self._engine.settings
        network = "They can use the network." if self._engine.has_network else "They cannot reach the internet."
        if settings.network_mode == "none":
            network = "They have no network."
        return (
            f"Relative paths and commands start in your workspace, {WORKSPACE}. File tools reach only the workspace. "
            f"Commands run in a Linux container of the image {settings.image}, not as root, limited to "
            f"{settings.memory} of memory, {settings.cpus:g} CPUs and {settings.pids_limit} processes. {network} "
            f"Only the workspace lasts: system folders are read-only, and /tmp and jobs started with & are gone "
            f"after {settings.idle_seconds:g} seconds without a command."
        )

    async def canonical(self, path: str) -> str:
        real = Path(await self._files.canonical(_relative(path)))
        return str(PurePosixPath(WORKSPACE, real.relative_to(self._root)))

    async def read(self, path: str, max_bytes: int) -> bytes:
        return await self._files.read(_relative(path), max_bytes)

    async def excerpt(self, start: TextPosition, length: int, max_bytes: int) -> str | None:
        return await self._files.excerpt(replace(start, path=_relative(start.path)), length, max_bytes)

    async def write(self, path: str, data: bytes) -> None:
        await self._files.write(_relative(path), data)

    async def update(self, path: str, max_bytes: int, change: Callable[[bytes], bytes]) -> None:
        await self._files.update(_relative(path), max_bytes, change)

    async def entries(self, path: str) -> list[DirectoryEntry]:
        return await self._files.entries(_relative(path))

    async def search(self, query: Query) -> list[Match]:
        return await self._files.search(replace(query, path=_relative(query.path)))

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = False) -> int:
        if "\0" in command or len(command.encode(errors="replace")) > _MAX_COMMAND_BYTES:
            raise SandboxError(
                f"The command could not be started: it has a null byte or over {_MAX_COMMAND_BYTES} bytes."
                " Write it to a file and run that."
            )
        folder = await self.canonical(working_dir or ".")
        return await self._run(self._read_only if read_only else self._writable, (*_SHELL, command), folder, output)

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        return await self._lacking(_LACKING_PROGRAMS, programs) | await self._lacking(_LACKING_VARIABLES, variables)

    async def close(self) -> None:
        await asyncio.gather(self._writable.remove(), self._read_only.remove())

    async def _lacking(self, script: str, names: Collection[str]) -> set[str]:
        output = CommandOutput()
        possible = [name for name in names if name and name.isprintable()]
        if possible and await self._run(self._writable, ("sh", "-c", script, "sh", *possible), WORKSPACE, output):
            raise SandboxError(f"The container could not be asked what it has. {output.stderr.text()}")
        return set(names).difference(possible).union(output.stdout.text().splitlines())

    async def _run(self, container: Container, argv: Sequence[str], folder: str, output: CommandOutput) -> int:
        async with container.running() as container_id:
            return await run_command(self._engine.api, container_id, argv, folder, self._environment, output)


def _relative(path: str) -> str:
    given = PurePosixPath(path)
    return str(given.relative_to(WORKSPACE)) if given.is_relative_to(WORKSPACE) else path


@dataclass(frozen=True, slots=True)
class DockerBackend:
    engine: Engine
    owner: str
    environment: Mapping[str, str]
    can_run_read_only = True

    def sandbox(self, workspace_id: str, root: Path) -> DockerSandbox:
        return DockerSandbox(self.engine, self.owner, root, self.environment)

    def allows_host(self, host: str) -> bool:
        return self.engine.has_network


@asynccontextmanager
async def open_backend(config: Config) -> AsyncGenerator[DockerBackend]:
    settings, workspaces = config.bot.sandbox.backends.docker, config.paths.workspaces
    environment = {name: os.environ[name] for name in config.bot.tools.exec.pass_env if name in os.environ}
    api = await connect(settings)
    try:
        try:
            backend = DockerBackend(await inspect_engine(api, settings), str(workspaces), environment)
            await require_limits(api)
            # Containers that a crash left running have no idle timer, so nothing else would stop them.
            for leftover in await call_docker(api.containers, filters={"label": f"{OWNER_LABEL}={backend.owner}"}):
                await stop(api, leftover["Id"])
            await _try_out(backend, workspaces / ".docker-trial")
        except (SandboxError, OSError) as error:
            raise ConfigError(
                f"The docker sandbox cannot run a command. {error} Check {SETTINGS}: the image needs sh and sleep,"
                " and the daemon must share this machine's folders and user ids (not rootless, no userns-remap)."
            ) from error
        yield backend
    finally:
        await asyncio.to_thread(api.close)


async def _try_out(backend: DockerBackend, folder: Path) -> None:
    """Only a real command shows that the daemon takes our settings, and that both sides see the same files."""
    await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
    sandbox, output = await asyncio.to_thread(backend.sandbox, folder.name, folder), CommandOutput()
    try:
        if await sandbox.run(": >written", None, output):
            raise SandboxError(output.text())
        await sandbox.read("written", 0)
    finally:
        await sandbox.close()
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
