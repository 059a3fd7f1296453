"""A workspace in a sandbox service: what the `opensandbox` and `aiosandbox` backends share."""

import asyncio
import hashlib
import logging
import os
import posixpath
import socket
import time
from base64 import b64encode
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Base64Bytes

from ...core.errors import SandboxError
from ...core.ports.sandbox import CommandOutput, DirectoryEntry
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
    """Seconds for which a machine lives unless renewed. One that is idle for as long is given up."""
    skip_hidden: bool = False


class RemoteSandbox:
    def __init__(self, remote: Remote, root: Path) -> None:
        """Blocks."""
        self._remote = remote
        self._name = hashlib.sha256(os.fsencode(f"{socket.gethostname()}:{root}:{remote.folder}")).hexdigest()[:32]
        self._mirror = Mirror(root, skip_hidden=remote.skip_hidden)
        self._link: GuestConnection | None = None
        self._lock = asyncio.Lock()
        self._keeper: asyncio.Task[None] | None = None
        self._jobs: set[Job] = set()
        self._users = 0
        self._last_used = 0.0
        self._reported: set[str] = set()

    @property
    def description(self) -> str:
        return self._remote.description

    async def canonical(self, path: str) -> str:
        async with self._use(sync=False) as link:
            return await link.ask(str, "canonical", path=path)

    async def read(self, path: str, max_bytes: int) -> bytes:
        async with self._use() as link:
            return await link.ask(Base64Bytes, "read", path=path, max_bytes=min(max_bytes, 2 * MAX_FILE_BYTES))  # pyright: ignore

    async def write(self, path: str, data: bytes) -> None:
        folder = self._remote.folder
        async with self._use() as link:
            await link.tell("write", path=path, data=await asyncio.to_thread(lambda: b64encode(data).decode()))
            if posixpath.relpath(posixpath.join(folder, path), folder) in await self._mirror.sync(link):
                raise SandboxError(f"{path} was written, but is lost when the sandbox ends (limits: {LIMITS}).")

    async def entries(self, path: str) -> list[DirectoryEntry]:
        async with self._use() as link:
            return [DirectoryEntry(*entry) for entry in await link.ask(list[tuple[str, bool]], "entries", path=path)]

    async def run(self, command: str, working_dir: str | None, output: CommandOutput, read_only: bool = False) -> int:
        if read_only:
            raise SandboxError("A command in this sandbox cannot be kept from writing, so it was not run.")
        async with self._use() as link:
            job = Job(link, output)
            self._jobs.add(job)
            try:
                return await job.run(command, working_dir or ".", self._environment())
            finally:
                try:
                    if warning := await self._bring_back(link):
                        output.stderr.write(f"\n[{warning}]\n".encode(errors="replace"))
                finally:
                    self._jobs.discard(job)
                    job.over.set()

    async def lacking(self, programs: Collection[str], variables: Collection[str]) -> set[str]:
        unset = [name for name in variables if not self._environment().get(name)]
        try:
            async with self._use(sync=False) as link:
                return set(await link.ask(list[str], "lacking", programs=list(programs), variables=unset))
        except SandboxError as error:  # The agent can still talk while the service is away.
            logger.warning("Skills with requirements are hidden for now. %s", error)
            return {*programs, *unset}

    async def close(self) -> None:
        async with self._lock:
            if self._keeper:
                self._keeper.cancel()
            await self._give_up()

    @asynccontextmanager
    async def _use(self, *, sync: bool = True) -> AsyncGenerator[GuestConnection]:
        self._users += 1
        try:
            link = await self._connect()
            if sync:
                await self._mirror.sync(link)
            yield link
        finally:
            self._users -= 1
            self._last_used = time.monotonic()

    async def _connect(self) -> GuestConnection:
        async with self._lock:
            if self._link and not await self._link.machine.renew():
                logger.warning("A sandbox has vanished. A new one gets the workspace's saved files.")
                gone, self._link = self._link, None
                await gone.machine.release()
            if self._link is None:
                self._link = GuestConnection(await self._remote.connect(), self._remote.folder, self._name)
            if self._remote.lifetime and (self._keeper is None or self._keeper.done()):
                self._keeper = asyncio.create_task(self._keep(self._remote.lifetime))
            return self._link

    async def _keep(self, lifetime: float) -> None:
        while self._link:
            await asyncio.sleep(lifetime / 4)
            async with self._lock:
                try:
                    if self._link and not await self._link.machine.renew():
                        return
                except SandboxError as error:
                    logger.warning("A sandbox could not be kept alive. %s", error)
                if not self._users and time.monotonic() - self._last_used >= lifetime:
                    await self._give_up()

    async def _give_up(self) -> None:
        link, self._link = self._link, None
        if link is None:
            return
        try:
            await asyncio.gather(*(job.end() for job in self._jobs))
            await self._bring_back(link)
        finally:
            await link.machine.release()

    async def _bring_back(self, link: GuestConnection) -> str:
        """Return a warning, if there is news of files that stay behind."""
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                stranded = await self._mirror.sync(link)
        except (SandboxError, TimeoutError) as error:
            logger.warning("The latest changes in a sandbox could not be saved. %s", error)
            return f"The latest changes could not be saved outside the sandbox. {error}"
        new, self._reported = stranded - self._reported, stranded
        if not new:
            return ""
        warning = f"Not saved, and lost when the sandbox ends (limits: {LIMITS}): {clip(', '.join(sorted(new)), 500)}"
        logger.warning("%s", warning)
        return warning

    def _environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self._remote.pass_env if name in os.environ}


async def try_out(connect: Callable[[], Awaitable[Machine]], folder: str) -> None:
    """Raise `SandboxError` now, if the first use would."""
    machine = await connect()
    try:
        await GuestConnection(machine, folder, "").ask(str, "canonical", path=".")
    finally:
        await machine.release()
