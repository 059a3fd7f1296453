"""Handles signals with callbacks on the event loop."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_signal(number: signal.Signals, callback: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    previous = signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
    try:
        yield
    finally:
        signal.signal(number, previous)


@contextmanager
def cancel_on_termination() -> Iterator[None]:
    """A `kill` or a closed window cancels this task, so that the commands it started end with it."""
    task = asyncio.current_task()
    assert task is not None
    with ExitStack() as stack:
        for number in signal.Signals:
            if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
                stack.enter_context(on_signal(number, task.cancel))
        yield
