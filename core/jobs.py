"""Describes scheduled jobs. Times are in milliseconds since the epoch."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from .messages import Origin

MAX_JOBS = 5000
MAX_JOBS_PER_SESSION = 1000
Clock = Callable[[], int]
RunStatus = Literal["ok", "error", "skipped"]


def now_ms() -> int:
    return time.time_ns() // 10**6


def local_time(at_ms: int | None) -> str:
    return "-" if at_ms is None else datetime.fromtimestamp(at_ms // 1000).astimezone().isoformat(" ")


def failure_preface(message: str) -> str:
    """Returns what stands before the reason when a job's turn fails, so that a reminder arrives without a model."""
    return f"Reminder: {message}\n\nI could do no more with this scheduled job. "


@dataclass(frozen=True, slots=True)
class At:
    at_ms: int

    def __str__(self) -> str:
        return f"at {local_time(self.at_ms)}"


@dataclass(frozen=True, slots=True)
class Every:
    every_ms: int

    def __str__(self) -> str:
        return f"every {self.every_ms / 1000:.12g}s"


@dataclass(frozen=True, slots=True)
class Cron:
    expression: str
    zone: str | None = None
    """This is an IANA name, or None for the host's time zone."""

    def __str__(self) -> str:
        return f"cron {self.expression}" + (f" ({self.zone})" if self.zone else "")


Schedule = At | Every | Cron


@dataclass(frozen=True, slots=True)
class When:
    """Holds a schedule as someone asked for it. Of `every_seconds`, `cron` and `at`, the first one given counts."""

    every_seconds: int | None = None
    cron: str | None = None
    at: str | None = None
    zone: str | None = None


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    name: str
    schedule: Schedule
    message: str
    origin: Origin
    """The job keeps its creator's origin, so it runs in their session and with their limits on tools."""
    deliver: bool = False
    enabled: bool = True
    delete_after_run: bool = False
    next_run_ms: int | None = None
    last_run_ms: int | None = None
    last_status: RunStatus | None = None
    last_error: str | None = None


@dataclass(frozen=True, slots=True)
class JobList:
    jobs: Sequence[Job] = ()
    damaged: Sequence[str] = ()
    """Each sentence describes a stored job that cannot run."""
