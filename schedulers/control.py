"""Lets the operator of a running gateway change its jobs and run one at once."""

import asyncio
from functools import partial

from ..bus.bus import Bus
from ..core.errors import BadInput, SessionBusy
from ..core.jobs import Job
from ..core.ports.job_store import JobStore
from .cron import after_firing, firing
from .planner import JobPlanner


class JobController(JobPlanner):
    """Implements `JobControl`. The scheduler records how a run ends, as it does for the runs that it starts."""

    def __init__(self, store: JobStore, bus: Bus, cron_is_on: bool) -> None:
        super().__init__(store)
        self._bus, self._cron_is_on, self._starting = bus, cron_is_on, asyncio.Lock()

    async def run_now(self, job: Job) -> None:
        if not self._cron_is_on:
            raise BadInput("No job runs in debug mode or while bot.tools.cron.enabled is false.")
        async with self._starting:
            if any(each.job_id == job.id for each in await self._bus.unfinished_firings(job.origin.key)):
                raise SessionBusy("The job's previous run has not ended, so no other was started.")
            now = self._clock()
            await self._bus.submit(firing(job, now))
            await self._store.change({job.id: partial(after_firing, now=now)})
