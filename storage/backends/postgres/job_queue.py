"""Turns, and duties that one gateway at a time must hold, as Procrastinate jobs."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.worker import Worker

from .database import PostgresConnection, PostgresDatabase, fenced_by
from .signals import Signals

log = logging.getLogger(__name__)
TURNS = "turns"
"""The queue that every gateway serves. Each process also has one of its own, named after it."""
CONNECTIONS = 3
POLL_SECONDS = 0.5
_NEW_JOB = "procrastinate_any_queue_v1"
_IN_OUR_TRANSACTION = JobManager(procrastinate.SyncPsycopgConnector())
_FOR_ABSENT_PROCESSES = (
    "DELETE FROM procrastinate_jobs WHERE status = 'todo' AND task_name = 'turn' AND queue_name <> ?"
    " AND queue_name NOT IN (SELECT application_name FROM pg_stat_activity WHERE application_name IS NOT NULL)"
)


def defer(db: PostgresConnection, task: str, queue: str, lock: str, **arguments: Any) -> None:
    job = Job(id=None, queue=queue, lock=lock, queueing_lock=None, task_name=task, task_kwargs=arguments)
    try:
        _IN_OUR_TRANSACTION.defer_job(job, connection=db.raw)
    except ConnectorException as error:
        raise psycopg.OperationalError(str(error.__cause__)) from None


class FencedWorker(Worker):
    """A worker that sits out a database's outage with its jobs still running, and fences their writes."""

    is_taking = True
    _has_news = False
    _may_hold_strays = False

    def wake(self) -> None:
        self._has_news = True
        self._new_job_event.set()

    async def keep_running(self) -> None:
        while True:
            with suppress(ConnectorException):
                await self.run()
            if not self.is_taking:
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _fetch_and_process_jobs(self) -> None:
        self._has_news = True
        while self._has_news and self.is_taking:  # the base class forgets news that comes during a fetch
            self._has_news = False
            try:
                if self._may_hold_strays:
                    await self._drop_strays()
                await super()._fetch_and_process_jobs()
            except ConnectorException as error:
                self._may_hold_strays = True
                if isinstance(error.__cause__, psycopg.errors.ForeignKeyViolation):  # we were given up for dead
                    self.worker_id = await self.app.job_manager.register_worker()

    async def _drop_strays(self) -> None:
        """A fetch or a finish whose answer was lost leaves a job in our name that nobody runs."""
        self._may_hold_strays = False
        await self.app.connector.execute_query_async(
            "DELETE FROM procrastinate_jobs WHERE status = 'doing' AND worker_id = %(me)s AND id <> ALL(%(running)s)",
            me=self.worker_id,
            running=[context.job.id for task, context in self._running_jobs.items() if not task.done()],
        )

    async def _process_job(self, context: procrastinate.JobContext) -> None:
        try:
            with fenced_by(context.job.id or 0):
                await super()._process_job(context)
        except ConnectorException:
            self._may_hold_strays = True
        finally:
            self.wake()  # nothing else announces that the job's lock is free

    async def _update_heartbeat(self) -> NoReturn:
        while True:
            with suppress(ConnectorException):
                await super()._update_heartbeat()


class JobQueue:
    def __init__(self, database: PostgresDatabase, signals: Signals) -> None:
        self._database, self._workers = database, dict[str, FencedWorker]()
        pool: dict[str, Any] = {"min_size": 1, "max_size": CONNECTIONS, "timeout": 2, "reconnect_timeout": 1}
        self._app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=database.conninfo, **pool))
        signals.on_channel[_NEW_JOB] = self._wake_for_turn
        # An outage is logged once, by `Signals`.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)

    @asynccontextmanager
    async def worker(
        self, task: str, run: Callable[..., Awaitable[None]], queues: list[str], at_once: int
    ) -> AsyncGenerator[FencedWorker]:
        """Run the jobs of these queues, to which more may be added. Leaving cancels those that still run."""
        self._app.task(name=task)(run)
        await self._app.connector.open_async()
        worker = FencedWorker(
            self._app,
            queues,
            concurrency=at_once,
            fetch_job_polling_interval=POLL_SECONDS,
            abort_job_polling_interval=3600,
            update_heartbeat_interval=self._database.takeover_seconds / 5,
            stalled_worker_timeout=3600,
            shutdown_graceful_timeout=0,
            listen_notify=False,
            delete_jobs="always",
            install_signal_handlers=False,
        )
        self._workers[task] = worker
        running = asyncio.create_task(worker.keep_running())
        try:
            yield worker
        finally:
            del self._workers[task]
            worker.is_taking = False
            running.cancel()
            await asyncio.wait([running])
            if not self._workers:
                await self._app.connector.close_async()

    async def offer_duty(self, name: str) -> None:
        """See that one job waits for the duty, to start when its holder's job is gone."""

        def offer(db: PostgresConnection) -> None:
            if not db.execute(
                "SELECT 1 FROM procrastinate_jobs WHERE lock = ? AND status = 'todo'", (name,)
            ).fetchone():
                defer(db, "duty", name, name, duty=name)

        await self._database.write(offer, about=name)

    async def has_workers(self) -> bool:
        recent = "procrastinate_workers WHERE last_heartbeat > now() - ? * interval '1 second'"
        return await self._any(recent, self._database.takeover_seconds)

    async def has_jobs_in(self, queues: list[str]) -> bool:
        return await self._any("procrastinate_jobs WHERE queue_name = ANY(?)", queues)

    async def is_running_any(self, locks: Iterable[object]) -> bool:
        return await self._any("procrastinate_jobs WHERE status = 'doing' AND lock = ANY(?)", [*map(str, locks)])

    async def drop_abandoned(self) -> None:
        """Delete the jobs of dead and frozen processes. Retrying one would leave its id, and so its fence, to both."""
        patience = self._database.takeover_seconds
        uptime = "SELECT extract(epoch FROM now() - pg_postmaster_start_time())"
        if await self._database.read(lambda db: db.execute(uptime).fetchone()[0]) < patience:
            return  # after an outage everyone looks dead
        with suppress(ConnectorException):  # another gateway was quicker, or the next sweep will be
            for job in await self._app.job_manager.get_stalled_jobs(seconds_since_heartbeat=patience):
                await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
        await self._database.write(lambda db: db.execute(_FOR_ABSENT_PROCESSES, (TURNS,)), about="recovery")

    def _wake_for_turn(self, payload: str) -> None:
        if worker := self._workers.get("turn"):  # a duty can wait for the next poll
            worker.wake()

    async def _any(self, rows: str, value: object) -> bool:
        return bool(await self._database.read(lambda db: db.execute(f"SELECT 1 FROM {rows}", (value,)).fetchone()))
