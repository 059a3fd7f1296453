"""The long-running server: starts its parts in order, and on a signal lets them finish."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import cast

from ...bus.outbox_sender import OutboxSender
from ...channels.chat.channel import Channel
from ...channels.http.page.overview_jobs import JobRoutes
from ...channels.http.server import check_exposure, serve_http
from ...config.root import Config
from ...core.errors import StorageError
from ...core.system.loopback import is_loopback
from ...schedulers.control import JobController
from ...schedulers.webhooks import Webhooks
from ...storage.backends.presence import only_gateway
from ..bootstrap.channels import chat_channels
from ..bootstrap.memory import http_upstream
from ..bootstrap.runtime import Runtime, open_runtime
from ..bootstrap.schedules import cron_is_on, heartbeat_is_on, job_store
from ..telemetry.metrics import Metrics
from .background import in_background
from .readiness import report
from .retention import keep_cleaning
from .schedules import run_schedules
from .webhooks import webhook_route

log = logging.getLogger(__name__)
FLUSH_SECONDS = 3


async def run_gateway(config: Config, host: str, port: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with open_gateway(config, host, port) as (agent, bound_port):
        gc.freeze()
        gc.enable()
        print(_summary(agent, host))
        print(f"Listening on http://{f'[{host}]' if ':' in host else host}:{bound_port}", flush=True)
        await asyncio.to_thread(report, "ready")
        await stopping.wait()
        print(f"Stopping. Running turns get {_drain_seconds(agent):g} s to end.", flush=True)


@asynccontextmanager
async def open_gateway(config: Config, host: str, port: int) -> AsyncGenerator[tuple[Runtime, int]]:
    check_exposure(config, host)
    async with open_runtime(config) as agent, serving(agent, host, port) as bound_port:
        yield agent, bound_port


@asynccontextmanager
async def serving(agent: Runtime, host: str, port: int) -> AsyncGenerator[int]:
    """Runs the HTTP server, channels and schedules of an open runtime. Its caller has checked the host's exposure."""
    config = agent.config
    async with AsyncExitStack() as stack:
        if not agent.store.is_shared:
            await stack.enter_async_context(only_gateway(config.paths.run))
        upstream = http_upstream(agent.spec.memory)
        metrics = Metrics(agent.store)
        agent.services.telemetry.watchers.append(metrics.watch)
        jobs = job_store(config, agent.store.transcripts.data_files)
        job_routes = JobRoutes(JobController(jobs, agent.bus, cron_is_on(config)), upstream)
        routes = [*metrics.routes(), *job_routes.routes(), webhook_route(Webhooks(config.bot, agent.bus))]
        http = serve_http(agent.bus, agent.store, config, host, port, upstream, routes, jobs)
        bound_port = await stack.enter_async_context(http)
        channels = await asyncio.to_thread(chat_channels, agent)
        await stack.enter_async_context(_singletons(agent, channels))
        stack.push_async_callback(agent.bus.close, _drain_seconds(agent))
        await stack.enter_async_context(in_background(_keep_recovering(agent)))
        await stack.enter_async_context(in_background(keep_cleaning(agent, at_start=True)))
        await stack.enter_async_context(in_background(agent.spec.memory.catch_up()))
        yield bound_port


@asynccontextmanager
async def _singletons(agent: Runtime, channels: Sequence[Channel]) -> AsyncGenerator[None]:
    if not agent.store.is_shared:
        async with _run_channels(agent, channels), in_background(run_schedules(agent)):
            yield
        return
    from .singletons import SharedStore, Singleton, share_singletons

    singletons: dict[str, Singleton] = {channel.key: partial(_run_channels, agent, [channel]) for channel in channels}
    singletons["schedules"] = lambda: in_background(run_schedules(agent))
    async with share_singletons(cast(SharedStore, agent.store), singletons, agent.config.bot.gateway.takeover_seconds):
        yield


@asynccontextmanager
async def _run_channels(agent: Runtime, channels: Sequence[Channel]) -> AsyncGenerator[None]:
    """Keeps these accounts connected, and delivers their replies."""
    senders = {channel.key: channel for channel in channels}
    outbox_sender = OutboxSender(agent.store.outbox, senders, is_only_one=not agent.store.is_shared)
    async with AsyncExitStack() as stack:
        for part in (*channels, outbox_sender):
            agent.bus.observers.append(part.observe)
            stack.callback(agent.bus.observers.remove, part.observe)
            await stack.enter_async_context(in_background(part.run()))
        stack.push_async_callback(outbox_sender.flush, FLUSH_SECONDS)
        yield


def _summary(agent: Runtime, host: str) -> str:
    bot, server = agent.config.bot, agent.spec.memory.server
    mode = server.gateway_mode if server else "standalone_local" if is_loopback(host) else "standalone_public"
    types = (each.type for each in bot.channels if each.enabled and each.type)
    channels = ", ".join(dict.fromkeys(["openapi", *types]))
    heartbeat = f"every {bot.heartbeat.interval_seconds:g} s" if heartbeat_is_on(agent.config) else "off"
    return f"Mode: {mode}\nChannels: {channels}\nHeartbeat: {heartbeat}"


def _drain_seconds(agent: Runtime) -> float:
    wanted, server = agent.config.bot.gateway.drain_seconds, agent.spec.memory.server
    return min(wanted, server.max_drain_seconds) if server else wanted


async def _keep_recovering(agent: Runtime) -> None:
    """Finishes what dead processes left, such as an earlier gateway or a killed `chat`."""
    while True:
        try:
            if recovered := await agent.bus.queue.recover():
                log.warning("Taking up %d unfinished message(s)", recovered)
            await agent.bus.deny_expired()
            await agent.background.tell_of_orphans()
        except StorageError as error:
            log.error("%s", error)
        await asyncio.sleep(min(agent.config.bot.gateway.takeover_seconds / 5, 5))
