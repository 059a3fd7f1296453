"""Runs a coroutine in the background for as long as a `with` block lasts."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

log = logging.getLogger(__name__)
CANCEL_AGAIN_SECONDS = 3


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, None]) -> AsyncGenerator[None]:
    def report(done: asyncio.Task[None]) -> None:
        if not done.cancelled() and (error := done.exception()):
            log.critical("%s has stopped", work.__qualname__, exc_info=error)

    task = asyncio.create_task(work)
    task.add_done_callback(report)
    try:
        yield
    finally:
        while not task.done():  # In Python 3.11, `wait_for` loses a cancellation that comes together with its result.
            task.cancel()
            await asyncio.wait([task], timeout=CANCEL_AGAIN_SECONDS)
