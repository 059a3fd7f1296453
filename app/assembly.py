"""Builds a working agent from the configuration."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..bus.bus import Bus, Rules
from ..config.model_plan import ModelPlan
from ..config.root import Config
from ..core.context import Limits, Services
from ..core.errors import ConfigError
from ..core.messages import Inbound, Origin
from ..core.sandbox import Sandbox
from ..core.subagents import Headcount
from ..core.tool import Tool
from ..graph.wiring import wire
from ..providers.factory import build_model, close_model, context_window
from ..sandboxes.direct import DirectSandbox
from ..storage.store import Store, open_store
from ..tools.files import file_tools
from ..tools.hooks import Hooks, load_hooks
from ..tools.registry import ToolRegistry
from ..tools.shell import exec_tool
from ..tools.spawn import spawn_tool
from ..workspace.folders import workspace_folder, workspace_id
from ..workspace.places import Places
from .first_run import choose_model
from .mcp import open_mcp
from .memory import Remembering, open_memory
from .reach import open_reaching_tools
from .schedules import cron_tools

# Larger windows are used only on request: every step stores the history, and every call pays for it.
DEFAULT_WINDOW_CAP_TOKENS = 200_000


@dataclass(frozen=True, slots=True)
class Agent:
    config: Config
    plan: ModelPlan
    services: Services
    store: Store
    bus: Bus
    remembering: Remembering


@asynccontextmanager
async def open_agent(config: Config, *, evaluating: bool = False, one_shot: bool = False) -> AsyncGenerator[Agent]:
    plan = choose_model(config)
    async with AsyncExitStack() as stack:
        places = build_places(config)
        store = await stack.enter_async_context(open_store(config.paths, config.bot.agents.keep_checkpoints))
        model = build_model(plan)
        stack.push_async_callback(close_model, model)
        stack.push_async_callback(places.close)
        limits = _limits(config, plan)
        hooks = await _hooks(config)
        remembering = await stack.enter_async_context(open_memory(config, store, hooks, evaluating))
        headcount = Headcount(config.bot.agents.subagent_max_concurrency)

        async def start_subagent(task: Inbound) -> None:
            await bus.submit(task)

        own = _tools(config) + await stack.enter_async_context(open_reaching_tools(config, plan))
        own += [spawn_tool(start_subagent, headcount)] if config.bot.agents.subagent_enabled else []
        own += [] if evaluating else cron_tools(config)
        own += remembering.tools
        tools = ToolRegistry(own, await stack.enter_async_context(open_mcp(config, patient=one_shot)), hooks)
        services = Services(
            model, tools, places, limits, store.transcripts, store.claims, remembering.memory, headcount
        )
        bus = Bus(wire(limits, store.checkpoints), services, store, _rules(config))
        stack.push_async_callback(bus.close)
        yield Agent(config, plan, services, store, bus, remembering)


def build_places(config: Config) -> Places:
    settings = config.bot.sandbox
    if settings.backend != "direct":
        raise ConfigError(f"The sandbox backend '{settings.backend}' is not available in this release.")
    if settings.backends.direct.restrict_to_workspace:
        raise ConfigError("bot.sandbox.backends.direct.restrict_to_workspace is not available in this release.")

    def sandbox_for(name: str, root: Path) -> Sandbox:
        extra = settings.restrict_workspaces.get(name)
        extra_root = Path(extra).expanduser() if extra else None
        return DirectSandbox(root, extra_root=extra_root, pass_env=config.bot.tools.exec.pass_env)

    return Places(settings.mode, partial(workspace_folder, config.paths.workspaces), sandbox_for)


async def _hooks(config: Config) -> Hooks:
    by_event = await asyncio.to_thread(load_hooks, config.bot.hooks)
    return Hooks(by_event, lambda origin: workspace_id(config.bot.sandbox.mode, origin.key), config.bot)


def _tools(config: Config) -> list[Tool]:
    tools = file_tools()
    if config.bot.sandbox.backends.direct.allow_exec:
        tools.append(exec_tool(config.bot.tools.exec.timeout))
    return tools


def _limits(config: Config, plan: ModelPlan) -> Limits:
    agents = config.bot.agents
    window = agents.context_window or min(context_window(plan), DEFAULT_WINDOW_CAP_TOKENS)
    reply = plan.credentials[0].max_tokens or min(Limits().reply_tokens, window // 4)
    return Limits(agents.max_tool_iterations, agents.memory_window, window, reply, agents.subagent_timeout)


def _rules(config: Config) -> Rules:
    bot = config.bot

    def may_command(origin: Origin) -> bool:
        if bot.mode == "normal":
            return True
        channel = bot.channel_of(origin.key.channel_key())
        allowed = {bot.ov_server.admin_user_id, *(channel.allow_cmd_from if channel else ())}
        return not allowed.isdisjoint(origin.names)

    return Rules(bot.gateway.max_concurrent_turns, bot.gateway.max_waiting_messages, bot.mode != "debug", may_command)
