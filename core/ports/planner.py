"""People and the model manage scheduled jobs through a planner. A refusal is a `BadInput`."""

from typing import Protocol

from ..jobs import Job, JobList, When
from ..messages import Origin


class Planner(Protocol):
    async def add(
        self, origin: Origin, name: str, message: str, when: When, *, deliver: bool, delete_after_run: bool
    ) -> Job: ...

    async def listing(self) -> JobList:
        """Returns the jobs in the order in which they are due."""
        ...

    async def remove(self, job_id: str) -> None: ...
