"""Starts one command in a remote sandbox, and polls for its output."""

import asyncio
import logging
from contextlib import suppress

from pydantic import Base64Bytes, BaseModel

from ...core.errors import SandboxError
from ...core.ports.sandbox import STREAM_LIMIT_BYTES, CommandOutput
from .connection import GuestConnection, scratch_path

_KEPT_AT_EACH_END = STREAM_LIMIT_BYTES // 2 - 64  # This leaves room for the note of what was left out.
_STOP_SECONDS = 15

logger = logging.getLogger(__name__)


class _Progress(BaseModel):
    code: int | None
    output: tuple[Base64Bytes, Base64Bytes]


class Job:
    def __init__(self, connection: GuestConnection, output: CommandOutput) -> None:
        self.finished = asyncio.Event()
        """The caller of `run` sets this once it no longer needs the connection."""
        self._connection = connection
        self._streams = (output.stdout, output.stderr)
        self._stdin = output.stdin
        self._folder = scratch_path()
        self._offsets = [0, 0]
        self._stopping = False

    async def run(self, command: str, path: str, env: dict[str, str]) -> int:
        start = self._connection.send(
            "start",
            job=self._folder,
            command=command,
            path=path,
            env=env,
            keep=_KEPT_AT_EACH_END,
            background=bool(self._stdin),
        )
        starting = asyncio.create_task(start)
        feeding = self._stdin and asyncio.create_task(self._feed(starting, self._stdin))
        try:
            # A start that is interrupted may still happen, after we have tried to stop it.
            await asyncio.shield(starting)
            return await self._follow()
        except asyncio.CancelledError:
            await asyncio.shield(self._abort(starting))
            raise
        finally:
            if feeding:
                feeding.cancel()
            # Deleting its folder also ends a job that we lost touch with.
            self._connection.scratch_files.append(self._folder)

    async def end(self) -> None:
        """Stop the command from another task, and wait for the task that runs it."""
        self._stopping = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                with suppress(SandboxError):  # The command has not begun, or is over.
                    await self._poll()
                await self.finished.wait()

    async def _feed(self, starting: asyncio.Task[None], stdin: asyncio.Queue[bytes]) -> None:
        await asyncio.wait([starting])
        while True:
            data = await stdin.get()
            try:
                await self._connection.send("feed", job=self._folder, data=data)
            except SandboxError as error:
                self._streams[1].write(f"\n[The input may not have arrived. {error}]\n".encode(errors="replace"))

    async def _abort(self, starting: asyncio.Task[None]) -> None:
        self._stopping = True
        try:
            async with asyncio.timeout(_STOP_SECONDS):
                await starting
                await self._follow()
        except (SandboxError, TimeoutError) as error:
            logger.warning("A stopped command could not be followed to its end. %s", error)

    async def _follow(self) -> int:
        while True:
            progress = await self._poll()
            for index, data in enumerate(progress.output):
                self._streams[index].write(data)
                self._offsets[index] += 0 if self._stdin else len(data)
            if progress.code is not None:
                return progress.code

    async def _poll(self) -> _Progress:
        return await self._connection.request(
            _Progress, "poll", job=self._folder, offsets=[*self._offsets], stop=self._stopping
        )
