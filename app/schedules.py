"""Assembles cron and the heartbeat from the configuration."""

import asyncio
from typing import TYPE_CHECKING

from ..config.root import Config
from ..core.jobs import JobStore
from ..core.session_key import SessionKey
from ..core.tool import Tool
from ..schedulers.planner import JobPlanner
from ..schedulers.timing import check
from ..storage.jobs import JobFile
from ..storage.shelf import Shelf
from ..tools.cron import cron_tool

if TYPE_CHECKING:
    from .assembly import Agent


def job_store(config: Config, shelf: Shelf) -> JobStore:
    return JobFile(config.paths.cron_jobs, check, shelf)


def cron_is_on(config: Config) -> bool:
    return config.bot.tools.cron.enabled and config.bot.mode != "debug"


def heartbeat_is_on(config: Config) -> bool:
    return config.bot.heartbeat.enabled and config.bot.mode != "debug"


def cron_tools(config: Config, shelf: Shelf) -> list[Tool]:
    return [cron_tool(JobPlanner(job_store(config, shelf)))] if cron_is_on(config) else []


async def run_schedules(agent: "Agent", only: SessionKey | None = None) -> None:
    """Runs until cancelled. With `only`, just that session's jobs run, and no heartbeat."""
    from ..schedulers.cron import CronScheduler

    async with asyncio.TaskGroup() as group:
        if cron_is_on(agent.config):
            jobs = job_store(agent.config, agent.store.transcripts.shelf)
            group.create_task(CronScheduler(jobs, agent.bus, only).run())
        if heartbeat_is_on(agent.config) and only is None:
            group.create_task(_keep_beating(agent))
        await asyncio.Event().wait()


async def _keep_beating(agent: "Agent") -> None:
    from ..schedulers.heartbeat import Heartbeat
    from ..schedulers.next_beat import NextBeat

    bot, paths = agent.config.bot, agent.config.paths
    heartbeat = Heartbeat(agent.store, agent.bus, paths.workspaces, bot.sandbox.mode)
    next_beat = await asyncio.to_thread(NextBeat, paths.run)
    try:
        await heartbeat.run(bot.heartbeat.interval_seconds, next_beat.announce)
    finally:
        await next_beat.withdraw()
