"""Processes share one store of scheduled jobs. A failure is a `StorageError` and changes nothing."""

from collections.abc import Callable, Mapping
from typing import Protocol

from ..jobs import Job, JobList

Change = Callable[[Job], Job | None]
"""A change returns a job's new form, or None to delete it. It must not block."""


class JobStore(Protocol):
    async def read(self) -> JobList:
        """This is called every second, so it must be cheap while nothing changes."""
        ...

    async def add(self, job: Job) -> None:
        """Raises `BadInput` past `MAX_JOBS` or `MAX_JOBS_PER_SESSION`."""
        ...

    async def change(self, changes: Mapping[str, Change]) -> None:
        """Applies each change to the job with that id as it is stored now, if there is one, all in one step."""
        ...
