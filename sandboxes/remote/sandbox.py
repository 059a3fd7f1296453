"""A workspace in a sandbox service: what the `opensandbox` and `aiosandbox` backends share."""

import asyncio
import hashlib
import logging
import os
import posixpath
import socket
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import Base64Bytes

from ...core.errors import SandboxError
from ...core.ports.sandbox import CommandOutput, DirectoryEntry, Match, Query, TextPosition
from ...core.text import clip
from .connection import REQUEST_SECONDS, GuestConnection, Machine
from .guest_files import MAX_FILE_BYTES
from .job import Job
from .mirror import LIMITS, Mirror

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Remote:
    connect: Callable[[], Awaitable[Machine]]
    folder: str
    description: str
    pass_env: Collection[str]
    lifetime: float | None = None
    """A machine expires after this many seconds unless it is renewed. One that is idle for as long is released."""
    skip_hidden: bool = False


class RemoteSandbox:
    def __init__(self, remote: Remote, root: Path) -> None:
        """This does blocking file I/O, so call it from a thread."""
        self._remote = remote
        self._name = hashlib.sha256(os.fsencode(f"{socket.gethostname()}:{root}:{remote.folder}")).hexdigest()[:32]
        self._mirror = Mirror(root, skip_hidden=remote.skip_hidden)
        self._connection: GuestConnection | None = None
        self._lock = asyncio.Lock()
        self._writing = asyncio.Lock()
        self._keep_alive_task: asyncio.Task[None] | None = None
        self._jobs: set[Job] = set()
        self._users = 0
        self._last_used = 0.0
        self._reported: set[str] = set()

    @property
    def description(self) -> str:
        return self._remote.description

    async def canonical(self, path: str) -> str:
        async with self._use(sync=False) as connection:
            return await connection.request(str, "canonical", path=path)

    async def read(self, path: str, max_bytes: int) -> bytes:
        limit = min(max_bytes, 2 * MAX_FILE_BYTES)
        async with self._use() as connection:
            return await connection.request(Base64Bytes, "read", path=path, max_bytes=limit)  # pyright: ignore

    async def excerpt(self, start: TextPosition, length: int, max_bytes: int) -> str | None:
        async with self._use() as connection:
            arguments = asdict(start) | {"length": length, "max_bytes": max_bytes}
            return await connection.request(str | None, "excerpt", **arguments)  # pyright: ignore

    async def write(self, path: str, data: bytes) -> None:
        async with self._writing:
            await self._write(path, data)

    async def update(self, path: str, max_bytes: int, change: Callable[[bytes], bytes]) -> None:
        async with self._writing:
            await self._write(path, await asyncio.to_thread(change, await self.read(path, max_bytes)))

    async def _write(self, path: str, data: bytes) -> None:
        folder = self._remote.folder
        async with self._use() as connection:
            await connection.send("write", path=path, data=data)
            if posixpath.relpath(posixpath.join(folder, path), folder) in await self._mirror.sync(connection):
                raise SandboxError(f"{path} was written, but is lost when the sandbox ends (limits: {LIMITS}).")

    async def entries(self, path: str) -> list[DirectoryEntry]:
        async with self._use() as connection:
            return [
                DirectoryEntry(*entry)
                for entry in await connection.request(list[tuple[str, bool]], "entries", path=path)
            ]

    async def search(self, query: Query) -> list[Match]:
        async with self._use() as connection:
            found = await connection.request(list[tuple[str, int, str]], "search", **asdict(query))
        return [Match(*each) for each in found]

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = False) -> int:
        if read_only:
            raise SandboxError("A command in this sandbox cannot be kept from writing, so it was not run.")
        async with self._use() as connection:
            job = Job(connection, output)
            self._jobs.add(job)
            try:
                return await job.run(command, working_dir or ".", self._environment())
            finally:
                try:
                    if warning := await self._save_changes(connection):
                        output.stderr.write(f"\n[{warning}]\n".encode(errors="replace"))
                finally:
                    self._jobs.discard(job)
                    job.finished.set()

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        unset = [name for name in variables if not self._environment().get(name)]
        try:
            async with self._use(sync=False) as connection:
                return set(await connection.request(list[str], "lacking", programs=list(programs), variables=unset))
        except SandboxError as error:  # The agent can still talk while the service is down.
            logger.warning("Skills with requirements are hidden for now. %s", error)
            return {*programs, *unset}

    async def close(self) -> None:
        async with self._lock:
            if self._keep_alive_task:
                self._keep_alive_task.cancel()
            await self._release()

    @asynccontextmanager
    async def _use(self, *, sync: bool = True) -> AsyncGenerator[GuestConnection]:
        self._users += 1
        try:
            connection = await self._connect()
            if sync:
                await self._mirror.sync(connection)
            yield connection
        finally:
            self._users -= 1
            self._last_used = time.monotonic()

    async def _connect(self) -> GuestConnection:
        async with self._lock:
            if self._connection and not await self._connection.machine.renew():
                logger.warning("A sandbox has vanished. A new one gets the workspace's saved files.")
                gone, self._connection = self._connection, None
                await gone.machine.release()
            if self._connection is None:
                self._connection = GuestConnection(await self._remote.connect(), self._remote.folder, self._name)
            if self._remote.lifetime and (self._keep_alive_task is None or self._keep_alive_task.done()):
                self._keep_alive_task = asyncio.create_task(self._keep_alive(self._remote.lifetime))
            return self._connection

    async def _keep_alive(self, lifetime: float) -> None:
        while self._connection:
            await asyncio.sleep(lifetime / 4)
            async with self._lock:
                try:
                    if self._connection and not await self._connection.machine.renew():
                        return
                except SandboxError as error:
                    logger.warning("A sandbox could not be kept alive. %s", error)
                if not self._users and time.monotonic() - self._last_used >= lifetime:
                    await self._release()

    async def _release(self) -> None:
        connection, self._connection = self._connection, None
        if connection is None:
            return
        try:
            await asyncio.gather(*(job.end() for job in self._jobs))
            await self._save_changes(connection)
        finally:
            await connection.machine.release()

    async def _save_changes(self, connection: GuestConnection) -> str:
        """Sync the files, and return a warning if that failed or if more of them now cannot be saved."""
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                unsaved = await self._mirror.sync(connection)
        except (SandboxError, TimeoutError) as error:
            logger.warning("The latest changes in a sandbox could not be saved. %s", error)
            return f"The latest changes could not be saved outside the sandbox. {error}"
        new, self._reported = unsaved - self._reported, unsaved
        if not new:
            return ""
        warning = f"Not saved, and lost when the sandbox ends (limits: {LIMITS}): {clip(', '.join(sorted(new)), 500)}"
        logger.warning("%s", warning)
        return warning

    def _environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self._remote.pass_env if name in os.environ}


async def try_out(connect: Callable[[], Awaitable[Machine]], folder: str) -> None:
    """Raise `SandboxError` at start-up if the first use of the service would."""
    machine = await connect()
    try:
        await GuestConnection(machine, folder, "").request(str, "canonical", path=".")
    finally:
        await machine.release()
