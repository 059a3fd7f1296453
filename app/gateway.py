"""The long-running server: starts its parts in order, and on a signal lets them finish."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager

from ..bus.courier import Courier
from ..channels.http.server import check_exposure, serve_http
from ..config.root import Config
from ..core.errors import StorageError
from ..storage.presence import only_gateway
from .assembly import Agent, open_agent
from .background import in_background
from .channels import chat_channels
from .schedules import run_schedules

log = logging.getLogger(__name__)
RECOVERY_SECONDS = 5
SWEEPS_PER_DAY = 86400 // RECOVERY_SECONDS
FLUSH_SECONDS = 3


async def run_gateway(config: Config, host: str, port: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with open_gateway(config, host, port) as (_, bound_port):
        gc.freeze()
        gc.enable()
        print(f"Listening on http://{f'[{host}]' if ':' in host else host}:{bound_port}", flush=True)
        await stopping.wait()
        print(f"Stopping. Running turns get {config.bot.gateway.drain_seconds:g} s to end.", flush=True)


@asynccontextmanager
async def open_gateway(config: Config, host: str, port: int) -> AsyncGenerator[tuple[Agent, int]]:
    check_exposure(config, host)
    async with AsyncExitStack() as stack:
        agent = await stack.enter_async_context(open_agent(config))
        await stack.enter_async_context(only_gateway(config.paths.run))
        bound_port = await stack.enter_async_context(serve_http(agent.bus, agent.store, config, host, port))
        channels = await asyncio.to_thread(chat_channels, agent)
        courier = Courier(agent.store.outbox, {channel.key: channel for channel in channels})
        agent.bus.observers += [*(channel.observe for channel in channels), courier.observe]
        for channel in channels:
            await stack.enter_async_context(in_background(channel.run()))
        await stack.enter_async_context(in_background(courier.run()))
        stack.push_async_callback(courier.flush, FLUSH_SECONDS)
        stack.push_async_callback(agent.bus.close, config.bot.gateway.drain_seconds)
        await stack.enter_async_context(in_background(_keep_house(agent)))
        await stack.enter_async_context(in_background(run_schedules(agent)))
        yield agent, bound_port


async def _keep_house(agent: Agent) -> None:
    """Finish what dead processes left: an earlier gateway at once, a killed `chat` when it dies."""
    sweeps = 0
    while True:
        try:
            if recovered := await agent.bus.recover():
                log.warning("Taking up %d unfinished message(s)", recovered)
            if sweeps % SWEEPS_PER_DAY == 1:
                await agent.store.inbox.forget_old_ids()
        except StorageError as error:
            log.error("%s", error)
        sweeps += 1
        await asyncio.sleep(RECOVERY_SECONDS)
