"""Assembles cron and the heartbeat from the configuration."""

from ...config.root import Config
from ...core.jobs import JobStore
from ...core.tool import Tool
from ...schedulers.planner import JobPlanner
from ...schedulers.timing import check
from ...storage.records.jobs import JobFile
from ...storage.sessions.files import DataFiles
from ...tools.builtin.cron import cron_tool


def job_store(config: Config, data_files: DataFiles) -> JobStore:
    return JobFile(config.paths.cron_jobs, check, data_files)


def cron_is_on(config: Config) -> bool:
    return config.bot.tools.cron.enabled and config.bot.mode != "debug"


def heartbeat_is_on(config: Config) -> bool:
    return config.bot.heartbeat.enabled and config.bot.mode != "debug"


def cron_tools(config: Config, data_files: DataFiles) -> list[Tool]:
    return [cron_tool(JobPlanner(job_store(config, data_files)))] if cron_is_on(config) else []
