"""Keeps the agent from corresponding with a machine, or with itself (RFC 3834)."""

import re
import time
from collections import deque
from collections.abc import Callable

from .headers import Headers

HOUR_SECONDS = 3600
Thread = tuple[str, str]
"""A thread is identified by the correspondent and the id of the thread's first mail."""


def why_automatic(headers: Headers, own_address: str) -> str | None:
    if not headers.sender:
        return "it has no single sender"
    if headers.sender == own_address:
        return "it is the agent's own"
    labelled = re.split(r"[\s;(]", headers.first("auto-submitted"))[0] not in ("", "no")
    if labelled or headers.lines.keys() & {"x-autoreply", "x-autorespond"}:
        return "it was sent automatically"
    in_bulk = headers.first("precedence") in ("bulk", "junk", "list", "auto_reply")
    if in_bulk or headers.lines.keys() & {"list-id", "list-unsubscribe", "list-post"}:
        return "it is bulk or list mail"
    is_report = headers.first("content-type").startswith("multipart/report")
    if is_report or headers.first("return-path") == "<>" or headers.sender.startswith("mailer-daemon@"):
        return "it is a bounce or a receipt"
    return None


class ReplyCap:
    """Limits the replies in a thread, to end a loop with a machine that does not label its mail as automatic."""

    def __init__(self, per_hour: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_hour, self._clock = per_hour, clock
        self._sent = deque[tuple[float, Thread]]()

    def wait(self, thread: Thread) -> float:
        """Returns the seconds until the thread may have another reply."""
        hour_ago = self._clock() - HOUR_SECONDS
        while self._sent and self._sent[0][0] <= hour_ago:
            self._sent.popleft()
        times = [at for at, other in self._sent if other == thread]
        return times[-self._per_hour] - hour_ago if len(times) >= self._per_hour else 0

    def count(self, thread: Thread) -> None:
        self._sent.append((self._clock(), thread))
