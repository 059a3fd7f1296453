"""Builds a working agent from the configuration."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import cast

from ...bus.bus import Bus
from ...bus.dependencies import Rules, TurnDependencies
from ...bus.events import Observers
from ...bus.queue.local import LocalQueue
from ...bus.runner import TurnRunner
from ...config.model_plan import ModelPlan
from ...config.named_agents import MAIN_AGENT
from ...config.root import Config
from ...core.agent import AgentSpec, Limits
from ...core.context import Services
from ...core.messages import Origin
from ...core.requests import Request
from ...core.subagents import RunningSubagents
from ...graph.wiring import wire
from ...providers.media.images import ImageModel, image_credential
from ...schedulers.planner import JobPlanner
from ...storage.records.meter import Meter
from ...storage.store import Store
from ...tools.builtin.background import BackgroundCommands, Sessions
from ...tools.builtin.table import ToolParts, builtin_tools
from ...tools.builtin.web.fetcher import Fetcher
from ...tools.hooks import Hooks, load_hooks
from ...tools.policy import Policy
from ...tools.registry import ToolRegistry
from ...workspace.folders import workspace_id
from ...workspace.snapshots.snapshots import GitSnapshots
from ..telemetry.opening import open_telemetry
from .agents import OwnTools, agents_for, delegates_of, with_named_agents
from .first_run import choose_model
from .mcp import open_mcp
from .memory import open_memory
from .models import open_models
from .policy import checked_policy
from .sandboxes import open_sandboxes
from .schedules import cron_is_on, job_store
from .storage import open_store


@dataclass(frozen=True, slots=True)
class Runtime:
    config: Config
    plan: ModelPlan
    spec: AgentSpec
    services: Services
    store: Store
    bus: Bus
    background: BackgroundCommands


@asynccontextmanager
async def open_runtime(
    config: Config, *, evaluating: bool = False, one_shot: bool = False, own_tools: OwnTools | None = None
) -> AsyncGenerator[Runtime]:
    plan, own_tools = choose_model(config), own_tools or OwnTools()
    async with AsyncExitStack() as stack:
        telemetry = await stack.enter_async_context(open_telemetry(config.bot))
        policy = checked_policy(config, own_tools.names)
        backend, workspaces = await stack.enter_async_context(open_sandboxes(config, policy))
        store = await stack.enter_async_context(open_store(config))
        meter = Meter(store.usage, config.bot.agents.budget)
        models = await stack.enter_async_context(open_models(config, plan, meter, telemetry))
        limits = _limits(config)
        hooks = await _hooks(config)
        memory = await stack.enter_async_context(open_memory(config, store, hooks, evaluating))
        subagents = RunningSubagents(config.bot.agents.subagent_max_concurrency)

        async def submit(task: Request) -> None:
            await bus.submit(task)

        commands = config.bot.tools.exec
        sessions = Sessions(submit, lambda key: bus.queue.is_busy(key), outlive_turns=not one_shot)
        background = BackgroundCommands(commands, store.commands, workspaces, sessions)
        fetch, credential = config.bot.tools.web.fetch, image_credential(config.bot.agents, plan)
        schedules = cron_is_on(config) and not evaluating
        jobs = job_store(config, store.transcripts.data_files)
        fetcher = Fetcher(fetch.allow_private, backend.allows_host, trust_proxy=fetch.trust_proxy)
        mcp = await stack.enter_async_context(open_mcp(config, patient=one_shot))

        def tools_for(agent: str, meter: Meter) -> ToolRegistry:
            parts = ToolParts(
                config,
                fetcher,
                subagents,
                submit if config.bot.agents.subagent_enabled else None,
                ImageModel(credential, meter) if credential else None,
                JobPlanner(jobs) if schedules else None,
                background if config.bot.sandbox.offers_commands and commands.max_background else None,
                delegates_of(config.bot.agents, agent),
            )
            return ToolRegistry([*builtin_tools(parts), *memory.tools(), *own_tools.of(agent)], mcp, hooks)

        tools = tools_for(MAIN_AGENT, meter)
        spec = AgentSpec(models=models, tools=tools, policy=policy, workspaces=workspaces, limits=limits, memory=memory)
        spec, named = with_named_agents(spec, config.bot.agents, models, meter, tools_for)
        snapshots = GitSnapshots(config.paths, recording=config.bot.tools.undo.enabled)
        services = Services(store.transcripts, store.claims, subagents, telemetry, snapshots=snapshots)
        graph = wire(Limits(config.bot.agents.most_tool_iterations), store.checkpoints)
        deps = TurnDependencies(
            graph, spec, services, store, meter, jobs, config.paths, background, _rules(config, policy), named
        )
        bus = await stack.enter_async_context(_open_bus(deps))
        stack.push_async_callback(background.close)
        stack.push_async_callback(bus.close)
        yield Runtime(config, plan, spec, services, store, bus, background)


@asynccontextmanager
async def _open_bus(deps: TurnDependencies) -> AsyncGenerator[Bus]:
    runner, observers = TurnRunner(deps), Observers()
    if not deps.store.is_shared:
        yield Bus(deps, LocalQueue(deps.store.inbox, runner, observers), observers)
        return
    from ...bus.queue.postgres import PostgresQueue, SharedStore

    queue = PostgresQueue(cast(SharedStore, deps.store), runner, observers)
    async with queue.running():
        yield Bus(deps, queue, observers)


async def _hooks(config: Config) -> Hooks:
    by_event = await asyncio.to_thread(load_hooks, config.bot.hooks)
    workspace_of = partial(workspace_id, config.bot.sandbox.mode, by_agent=config.bot.agents.own_workspaces)
    return Hooks(by_event, workspace_of, config.bot)


def _limits(config: Config) -> Limits:
    agents, approval = config.bot.agents, config.bot.tools.approval
    return Limits(agents.max_tool_iterations, agents.memory_window, agents.subagent_timeout, approval.expire_seconds)


def _rules(config: Config, policy: Policy) -> Rules:
    bot = config.bot

    def may_command(origin: Origin) -> bool:
        if bot.mode == "normal":
            return True
        channel = bot.channel_of(origin.key.channel_key())
        allowed = {bot.ov_server.admin_user_id, *(channel.allow_cmd_from if channel else ())}
        return not allowed.isdisjoint(origin.names)

    return Rules(
        bot.gateway.max_concurrent_turns,
        bot.gateway.max_waiting_messages,
        bot.mode != "debug",
        may_command,
        policy.may_answer,
        partial(agents_for, bot.agents),
    )
