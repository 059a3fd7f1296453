"""Shows the operator the state of the gateway. Times are epoch seconds."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any

from aiohttp import web

from ....core.errors import StorageError
from ....core.jobs import Job, JobList
from ....core.text import clip
from ....storage.queues.outbox import QueuedReply
from ....storage.records.channel_states import unreported_state
from ....storage.records.pairings import Pairing
from ....storage.records.usage import Total
from ..api import RouteGroup
from ..responses import Approved, Overview
from ..wire import Refusal, Route, reply

USAGE_DAYS = 30
MAX_ROWS = 100
TEXT_CHARS = 200
Row = dict[str, Any]


class OverviewRoutes(RouteGroup):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/bot/v1/overview", self.overview, response=Overview),
            Route("POST", "/bot/v1/pairings/{code}/approve", self.approve, response=Approved),
        ]

    async def overview(self, request: web.Request) -> web.Response:
        """Show channels, jobs, pairing requests, failed deliveries and usage."""
        await self._api.upstream.require_operator(request)
        store, jobs = self._api.store, await self._read_jobs()
        days = [date.today() - timedelta(days=ago) for ago in reversed(range(USAGE_DAYS))]
        by_day = await store.usage.totals("day", days[0])
        soonest = sorted(jobs.jobs, key=lambda job: (not job.enabled, job.next_run_ms or 0))
        overview = Overview(
            channels=await self._channels(),
            jobs=[*map(_job, soonest[:MAX_ROWS])],
            job_problems=[*jobs.damaged[:MAX_ROWS]],
            pairings=[_pairing(each) for each in await store.pairings.all() if each.code][:MAX_ROWS],
            failed_deliveries=[*map(_failure, (await store.outbox.failures())[:MAX_ROWS])],
            usage={
                "day": _totals({day: by_day.get(day, Total()) for day in map(date.isoformat, days)}),
                "model": _totals(await store.usage.totals("model", days[0])),
                "sender": _totals(await store.usage.totals("sender", days[0])),
            },
        )
        return reply(overview)

    async def approve(self, request: web.Request) -> web.Response:
        """Admit the stranger who was given this code."""
        await self._api.upstream.require_operator(request)
        if not await self._api.store.pairings.approve(request.match_info["code"]):
            raise Refusal(404, "Nobody is waiting with that code. It may have expired; a new message gets a new one.")
        return reply(Approved(approved=True))

    async def _read_jobs(self) -> JobList:
        try:
            return await self._api.jobs.read() if self._api.jobs else JobList()
        except StorageError as error:
            return JobList(damaged=[str(error)])

    async def _channels(self) -> list[Row]:
        states, rows = await self._api.store.channel_states.live(), []
        for entry in self._api.config.bot.channels:
            live = states.get(entry.channel_key)
            state = asdict(live) if live else {"state": unreported_state(entry), "detail": "", "since": None}
            rows.append({"type": entry.type, "id": entry.shown_id, **state})
        return rows


def _job(job: Job) -> Row:
    return {
        "id": job.id,
        "name": clip(job.name, TEXT_CHARS),
        "schedule": str(job.schedule),
        "channel": job.origin.key.type,
        "enabled": job.enabled,
        "next_run": job.next_run_ms and job.next_run_ms / 1000,
        "last_status": job.last_status,
        "last_error": job.last_error and clip(job.last_error, TEXT_CHARS),
    }


def _pairing(pairing: Pairing) -> Row:
    name, channel = clip(pairing.origin.sender_name, TEXT_CHARS), pairing.origin.key.type
    return {"code": pairing.code, "channel": channel, "sender": pairing.sender, "name": name, "since": pairing.at}


def _failure(queued: QueuedReply) -> Row:
    key, text = queued.message.origin.key, clip(queued.message.text, TEXT_CHARS)
    return {"channel": key.type, "chat": key.chat_id, "text": text, "reason": queued.failure, "at": queued.queued_at}


def _totals(totals: Mapping[str, Total]) -> list[Row]:
    return [{"name": name, **asdict(total)} for name, total in [*totals.items()][:MAX_ROWS]]
