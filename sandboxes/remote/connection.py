"""Sends requests to a remote sandbox, by running the `guest` modules in it."""

import asyncio
import io
import json
import uuid
from collections.abc import AsyncIterable
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar
from zipfile import ZipFile

from pydantic import TypeAdapter

from ...core.errors import SandboxError
from ...core.text import clip
from .guest_files import ATTACHED

MAX_ANSWER_BYTES = 160 * 2**20
REQUEST_SECONDS = 120
_T = TypeVar("_T")


class Machine(Protocol):
    """The operations that a sandbox service must offer. Each raises `SandboxError` when it fails."""

    async def upload(self, path: str, data: bytes) -> None: ...

    async def download(self, path: str) -> bytes: ...

    async def execute(self, command: str) -> tuple[int | None, str]:
        """Run a short command, and return its exit code and the end of what it printed."""
        ...

    async def renew(self) -> bool:
        """Postpone the machine's expiry, and return whether it still exists."""
        ...

    async def release(self) -> None: ...


class GuestConnection:
    def __init__(self, machine: Machine, root: str, name: str) -> None:
        self.machine = machine
        self.scratch_files: list[str] = []
        """The next request deletes these files from the sandbox."""
        self._paths = {"root": root, "state": scratch_path(name)}

    async def request(self, shape: type[_T], operation: str, **arguments: Any) -> _T:
        """Call a method of `Guest`. Commands can tamper with the answer, so it is checked against `shape`."""
        archive, scratch_files = f"{scratch_path()}.pyz", self.scratch_files
        self.scratch_files = []
        request = {**self._paths, "operation": operation, "arguments": arguments, "scratch_files": scratch_files}
        try:
            await self.machine.upload(archive, await asyncio.to_thread(_pack, request))
            code, printed = await self.machine.execute(f"python3 -I -S {archive}")
            if code != 0:
                raise SandboxError(
                    f"python3 failed in the sandbox (exit code {code}): {clip(printed.strip(), 500)}. "
                    "Its image needs Python 3.8 or later on the PATH, and a writable /tmp."
                )
            answer = await self.machine.download(f"{archive}.answer")
        finally:
            self.scratch_files += (archive, f"{archive}.answer")
        return await asyncio.to_thread(_unpack, answer, shape)

    async def send(self, operation: str, **arguments: Any) -> None:
        await self.request(type(None), operation, **arguments)


def scratch_path(name: str = "") -> str:
    return f"/tmp/.vikinggraph-{name or uuid.uuid4().hex}"


async def gather_download(chunks: AsyncIterable[bytes]) -> bytes:
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > MAX_ANSWER_BYTES:
            raise SandboxError(f"The sandbox's answer is over the limit of {MAX_ANSWER_BYTES} bytes.")
    return bytes(data)


@cache
def _program() -> dict[str, bytes]:
    modules = ("guest.py", "guest_commands.py", "guest_files.py", "guest_globs.py", "guest_search.py", "guest_text.py")
    return {
        "__main__.py": b"import sys\nfrom sent.guest import main\nmain(sys.argv[0])\n",
        "sent/__init__.py": b"",
        **{f"sent/{name}": Path(__file__).with_name(name).read_bytes() for name in modules},
    }


def _pack(request: dict[str, Any]) -> bytes:
    """The program travels with each request, so there is nothing to install, or to lose in a restart."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:

        def attach(content: bytes) -> dict[str, str]:
            """A file's content stays out of the JSON, where encoding would copy it several times."""
            archive.writestr(name := uuid.uuid4().hex, content)
            return {ATTACHED: name}

        for name, data in {**_program(), "request.json": json.dumps(request, default=attach)}.items():
            archive.writestr(name, data)
    return packed.getvalue()


def _unpack(data: bytes, shape: type[_T]) -> _T:
    try:
        match json.loads(data):
            case {"refusal": str(reason)}:
                raise SandboxError(clip(reason, 1000))
            case answer:
                return TypeAdapter(shape).validate_python(answer["value"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SandboxError("The sandbox gave an answer that cannot be understood.") from error
