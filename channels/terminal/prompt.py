"""Reads a conversation's messages from a keyboard or a pipe."""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path

from ...core.errors import BadInput, StorageError

MAX_LINE_CHARS = 2**24

Prompt = Callable[[], Awaitable[str | None]]
"""Gives the next message, or None when there are no more."""


def keyboard(history: Path) -> Prompt:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output
    from prompt_toolkit.patch_stdout import patch_stdout

    try:
        history.parent.mkdir(parents=True, exist_ok=True)
        history.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"Cannot write the input history {history}: {error.strerror}.") from error
    session = PromptSession[str](
        [("bold ansiblue", "You: ")], history=FileHistory(history), output=create_output(always_prefer_tty=True)
    )

    async def ask() -> str | None:
        try:
            with patch_stdout():  # A job's or subagent's answer then appears above the prompt.
                return await session.prompt_async(handle_sigint=False, set_exception_handler=False)
        except (EOFError, KeyboardInterrupt):
            return None

    return ask


def pipe() -> Prompt:
    # This is a second stream, because the interpreter cannot exit while a thread waits on sys.stdin.
    stream = open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: SIM115

    def read(line: Future[str]) -> None:
        if line.set_running_or_notify_cancel():
            try:
                line.set_result(stream.readline(MAX_LINE_CHARS + 1))
            except OSError as error:
                line.set_exception(BadInput(f"Cannot read the input: {error.strerror}."))

    async def ask() -> str | None:
        pending = Future[str]()
        threading.Thread(target=read, args=(pending,), daemon=True).start()
        line = await asyncio.wrap_future(pending)
        if len(line.removesuffix("\n")) > MAX_LINE_CHARS:
            raise BadInput(f"A line of input is longer than {MAX_LINE_CHARS:,} characters.")
        return line or None

    return ask
