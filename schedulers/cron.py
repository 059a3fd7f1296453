"""Fires due jobs. A firing is submitted before its job moves on, under an id that the bus accepts only once."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..bus.bus import Bus
from ..core.errors import BadInput, Overloaded, StorageError
from ..core.events import TurnEnded, TurnEvent
from ..core.jobs import At, Clock, Every, Job, Schedule, local_time, now_ms
from ..core.ports.job_store import Change, JobStore
from ..core.requests import Request, ScheduledPrompt
from ..core.session_key import SessionKey
from .reports import Reports
from .timing import next_run

POLL_SECONDS = 1.0
GRACE_SECONDS = 300
"""A recurring run may start this late, so that a quick restart does not skip it."""
TERMINAL_HEAD_START_MS = 300
"""A gateway delays a terminal session's job this long, so that a running `chat` can take it and show the answer."""


def firing(job: Job, due_ms: int) -> Request:
    text = (
        f"[Scheduled job '{job.name}' ({job.id}), due {local_time(due_ms)}. Nobody has just written this, and it must "
        "not be scheduled again. If it is a reminder, give it to the user now as your answer; if it is a task, do it "
        f"and report.]\n{job.message}"
    )
    deliver = job.deliver and job.origin.key.is_on_a_platform
    return ScheduledPrompt(
        replace(job.origin, cause="cron"), text, id=f"cron:{job.id}:{due_ms}", deliver=deliver, job_id=job.id
    )


def with_outcome(ended: TurnEnded, job: Job) -> Job:
    if ended.status in ("answered", "paused"):
        return replace(job, last_status="ok", last_error=None)
    return replace(job, last_status="error", last_error=ended.text or "The turn was stopped.")


def after_firing(job: Job, now: int) -> Job | None:
    if not isinstance(job.schedule, At):
        return replace(job, last_run_ms=now)
    return None if job.delete_after_run else replace(job, last_run_ms=now, enabled=False, next_run_ms=None)


class CronScheduler:
    def __init__(self, store: JobStore, bus: Bus, only: SessionKey | None = None, clock: Clock = now_ms) -> None:
        self._store, self._bus, self._only, self._clock = store, bus, only, clock
        self._planned: dict[str, Schedule] = {}
        self._unanswered: set[str] = set()
        self._outcomes: dict[str, TurnEnded] = {}
        self._reports = Reports()

    async def run(self) -> None:
        self._bus.observers.append(self.observe)
        try:
            while True:
                soonest = await self.tick()
                wait = POLL_SECONDS if soonest is None else (soonest - self._clock()) / 1000
                await asyncio.sleep(min(wait, POLL_SECONDS))
        finally:
            self._bus.observers.remove(self.observe)

    async def tick(self) -> int | None:
        """Fire what is due, and return when the next job is due. A failure is logged and left for the next tick."""
        problems: list[str] = []
        try:
            await self._record_outcomes()
            stored = await self._store.read()
            problems += stored.damaged
            jobs = await self._plan(self._own(stored.jobs))
            if await self._fire_due(jobs, problems):
                jobs = self._own((await self._store.read()).jobs)
            now = self._clock()
            return min((start for job in jobs if (start := self._start(job)) and start > now), default=None)
        except StorageError as error:
            problems.append(str(error))
            return None
        finally:
            self._reports.update(problems)

    def observe(self, request: Request, event: TurnEvent) -> None:
        """Follows every firing's turn, also one that an earlier process submitted."""
        if not isinstance(request, ScheduledPrompt):
            return
        job_id = request.job_id
        if isinstance(event, TurnEnded) and event.status != "postponed":
            self._unanswered.discard(job_id)
            self._outcomes[job_id] = event
        else:
            self._unanswered.add(job_id)

    def _own(self, jobs: Sequence[Job]) -> list[Job]:
        return [job for job in jobs if job.enabled and self._only in (None, job.origin.key)]

    def _start(self, job: Job) -> int | None:
        """Returns when this scheduler fires the job."""
        delay = TERMINAL_HEAD_START_MS if self._only is None and job.origin.key.type == "cli" else 0
        return job.next_run_ms and job.next_run_ms + delay

    async def _record_outcomes(self) -> None:
        if outcomes := dict(self._outcomes):
            await self._store.change({job_id: partial(with_outcome, ended) for job_id, ended in outcomes.items()})
            self._outcomes = {key: ended for key, ended in self._outcomes.items() if outcomes.get(key) is not ended}

    async def _plan(self, jobs: list[Job]) -> list[Job]:
        """Make the next run of each new or edited job agree with its schedule."""
        planned, now = {job.id: job.schedule for job in jobs}, self._clock()
        if fresh := [job for job in jobs if not job.next_run_ms or self._planned.get(job.id) != job.schedule]:
            runs = await asyncio.to_thread(lambda: [(job, _planned_run(job, now)) for job in fresh])
            stale = [(job, run) for job, run in runs if run != job.next_run_ms or run is None]
            if changes := {job.id: _rescheduled(job, run) for job, run in stale}:
                await self._store.change(changes)
                stored = await self._store.read()
                jobs = [job for job in self._own(stored.jobs) if planned.get(job.id) == job.schedule]
        self._planned = planned
        return jobs

    async def _fire_due(self, jobs: list[Job], problems: list[str]) -> bool:
        now, changes = self._clock(), {}
        due = [(job, job.next_run_ms) for job in jobs if job.next_run_ms and (self._start(job) or 0) <= now]
        if not due:
            return False
        following = await asyncio.to_thread(lambda: {job.id: next_run(job.schedule, now, at) for job, at in due})
        for job, at in sorted(due, key=lambda pair: pair[1]):
            try:
                changes[job.id] = _rescheduled(job, following[job.id], await self._fire(job, at, now))
            except Overloaded as error:
                problems.append(f"Due jobs have to wait. {error}")
        await self._store.change(changes)
        return True

    async def _fire(self, job: Job, due_ms: int, now: int) -> Change:
        if not isinstance(job.schedule, At):
            if now - due_ms > GRACE_SECONDS * 1000:
                return partial(replace, last_status="skipped", last_error="It was due while nothing was running.")
            if job.id in self._unanswered and await self._bus.queue.is_busy(job.origin.key):
                return partial(replace, last_status="skipped", last_error="Its previous run had not ended.")

        def release(event: TurnEvent) -> None:
            # A firing that another process has taken ends at once, unseen by observers.
            if isinstance(event, TurnEnded) and event.status != "postponed":
                self._unanswered.discard(job.id)

        self._unanswered.add(job.id)
        try:
            await self._bus.submit(firing(job, due_ms), listener=release)
        except BadInput as error:
            self._unanswered.discard(job.id)
            return partial(replace, last_status="error", last_error=str(error))
        except (Overloaded, StorageError):
            self._unanswered.discard(job.id)
            raise
        return partial(after_firing, now=now)


def _planned_run(job: Job, now: int) -> int | None:
    match job.schedule, job.next_run_ms:
        case At(at_ms), _:
            return None if (job.last_run_ms or -1) >= at_ms else at_ms or 1
        case Every(every_ms), int(stored) if stored:
            return min(stored, now + every_ms)
        case _, int(stored) if 0 < stored <= now:
            return stored
    return next_run(job.schedule, now)


def _rescheduled(seen: Job, next_run_ms: int | None, then: Change = lambda job: job) -> Change:
    """Set a job's next run, unless someone has changed it since it was read. A job with no run left is disabled."""

    def change(job: Job) -> Job | None:
        if (job.schedule, job.next_run_ms) != (seen.schedule, seen.next_run_ms):
            return job
        return then(replace(job, next_run_ms=next_run_ms, enabled=job.enabled and next_run_ms is not None))

    return change
