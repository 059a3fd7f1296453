"""The fate of one connection, shared by its transport, its owner and the calls on it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

MAX_MESSAGE_BYTES = 32 * 2**20
TOO_LARGE = f"it sent a message larger than {MAX_MESSAGE_BYTES // 2**20} MiB"
UNDELIVERED = -39404
"""The JSON-RPC error code that our HTTP client gives a request which the server cannot have run."""

_Result = TypeVar("_Result")


class Lost(Exception):
    """The connection ended. The text says why."""


class Undelivered(Lost):
    """The server did not run the request, so it may be sent again."""


class McpConnection:
    def __init__(self) -> None:
        self._lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.stderr = b""
        """The end of what a child process has printed."""

    @property
    def reason(self) -> str | None:
        return self._lost.result() if self._lost.done() else None

    def lose(self, reason: str) -> None:
        if not self._lost.done():
            self._lost.set_result(reason)

    async def while_alive(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        """The SDK leaves requests waiting when a transport fails; this raises `Lost` instead."""
        task = asyncio.create_task(work)
        try:
            await asyncio.wait([task, self._lost], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise Lost(self.reason)
        finally:
            task.cancel()
            task.add_done_callback(lambda _: task.cancelled() or task.exception())
