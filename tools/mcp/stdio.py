"""A server as a child process. Unlike the SDK's transport, this one bounds what the child may print."""

import asyncio
import os
import signal
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage
from pydantic import ValidationError

from .connection import MAX_MESSAGE_BYTES, TOO_LARGE, Lost, McpConnection

MAX_STRAY_LINES = 1000
MAX_MESSAGES_PER_SECOND = 1000
STDERR_KEPT_BYTES = 8192
_GRACE_SECONDS = 0.5

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]


@asynccontextmanager
async def child_streams(argv: Sequence[str], env: Mapping[str, str], link: McpConnection) -> AsyncGenerator[Streams]:
    try:
        child = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=env, limit=MAX_MESSAGE_BYTES, start_new_session=True
        )
    except OSError as error:
        raise Lost(f"its command could not be started: {error.strerror}") from error
    assert child.stdin and child.stdout and child.stderr
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    pumps = [
        asyncio.create_task(_read(child.stdout, received, link)),
        asyncio.create_task(_write(to_send, child.stdin, link)),
        asyncio.create_task(_keep_tail(child.stderr, link)),
    ]
    with received, incoming, outgoing, to_send:
        try:
            yield incoming, outgoing
        finally:
            try:
                child.stdin.close()
                await _end(child)
            finally:
                _signal_group(child, signal.SIGKILL)
                for pump in pumps:
                    pump.cancel()
                await asyncio.wait(pumps)
                await _release(child)


async def _read(
    stdout: asyncio.StreamReader, to: MemoryObjectSendStream[SessionMessage | Exception], link: McpConnection
) -> None:
    stray = 0
    try:
        while stray <= MAX_STRAY_LINES and (line := await stdout.readline()):
            try:
                message = JSONRPCMessage.model_validate_json(line)
            except ValidationError:  # Many servers print a banner or a log line here.
                stray += 1
                continue
            stray = 0
            await to.send(SessionMessage(message))
            await asyncio.sleep(1 / MAX_MESSAGES_PER_SECOND)
    except ValueError:
        link.lose(TOO_LARGE)
    except (anyio.BrokenResourceError, anyio.ClosedResourceError):
        link.lose("its session was closed")
    else:
        link.lose("it floods its output with lines that are not MCP" if stray > MAX_STRAY_LINES else "it exited")


async def _write(
    messages: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter, link: McpConnection
) -> None:
    try:
        async for sent in messages:
            stdin.write(sent.message.model_dump_json(by_alias=True, exclude_none=True).encode() + b"\n")
            await stdin.drain()
    except OSError:
        link.lose("it exited")


async def _keep_tail(stderr: asyncio.StreamReader, link: McpConnection) -> None:
    while chunk := await stderr.read(2**18):
        link.stderr += chunk
        if len(link.stderr) > STDERR_KEPT_BYTES:
            # Whole lines only: half a secret would not be recognised.
            link.stderr = link.stderr[-STDERR_KEPT_BYTES:].partition(b"\n")[2]
        await asyncio.sleep(0.005)


async def _end(child: asyncio.subprocess.Process) -> None:
    """A server should exit once its input closes."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), _GRACE_SECONDS)
            return
        _signal_group(child, number)


async def _release(child: asyncio.subprocess.Process) -> None:
    """The pipes close only once they are read to their end."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_GRACE_SECONDS):
            for pipe in (child.stdout, child.stderr):
                while pipe and await pipe.read(2**20):
                    pass
            await child.wait()


def _signal_group(child: asyncio.subprocess.Process, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
