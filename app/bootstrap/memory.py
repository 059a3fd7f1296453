"""Assembles long-term memory: local files, or an OpenViking server with its tools and built-in hook."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...config.root import Config
from ...core.errors import MemoryUnavailable
from ...core.messages import Origin
from ...core.ports.memory import Memory
from ...core.tool import MemoryIdentity, Tool
from ...memory.local import LocalMemory
from ...memory.openviking.connection import OpenVikingConnection, configured_connection, establish
from ...memory.openviking.memory import OpenVikingMemory
from ...memory.openviking.sync import Syncer
from ...storage.sessions.media import save_image
from ...storage.store import Store
from ...tools.hooks import Hook, HookContext, Hooks
from .hooked_memory import HookedLocalMemory, announce_compaction

LAST_SYNC_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Remembering:
    memory: Memory
    tools: list[Tool] = field(default_factory=list)
    link: OpenVikingConnection | None = None
    syncer: Syncer | None = None


@asynccontextmanager
async def open_memory(config: Config, store: Store, hooks: Hooks, evaluating: bool) -> AsyncGenerator[Remembering]:
    standalone = Memory() if evaluating else HookedLocalMemory(config.bot.use_local_memory, hooks, store)
    if (link := configured_connection(config)) is None:
        yield Remembering(standalone)
        return

    async def synced(origin: Origin, committed: bool) -> None:
        with suppress(MemoryUnavailable):  # the hook's failure is logged, and the messages have gone already
            await announce_compaction(hooks, store, origin, {"last_sync_status": "success"}, force_commit=committed)

    syncer = Syncer(link, store.sync_queue, config.bot.agents, synced)
    try:
        is_linked = await establish(link)
        store.syncs = "none" if evaluating else "all" if is_linked else "known"
        yield _linked(config, link, syncer, store, hooks) if is_linked else Remembering(standalone, syncer=syncer)
    finally:
        await syncer.close(LAST_SYNC_SECONDS)
        await link.server.close()


def _linked(config: Config, link: OpenVikingConnection, syncer: Syncer, store: Store, hooks: Hooks) -> Remembering:
    from ...memory.openviking.tools import openviking_tools

    def is_enabled(origin: Origin) -> bool:
        channel = config.bot.channel_of(origin.key.channel_key())
        return channel is None or channel.ov_tools_enable

    local = LocalMemory(config.bot.use_local_memory)
    memory = OpenVikingMemory(link, store.sync_queue, syncer, config.bot, is_enabled, local)
    hooks.add_first("tool.post_call", _SkillExperience(memory))
    tools = openviking_tools(link, is_enabled, config.bot.mode == "readonly", partial(save_image, config.paths.media))
    return Remembering(memory, tools, link, syncer)


class _SkillExperience(Hook):
    """Adds what was learnt about a skill to the skill's text."""

    name = "openviking_skill_experience"
    is_sync = True

    def __init__(self, memory: OpenVikingMemory) -> None:
        self._memory = memory

    async def execute(self, context: HookContext, **payload: Any) -> dict[str, Any] | None:
        path, result = str(payload["params"].get("path")), payload["result"]
        if payload["tool_name"] != "read_file" or not path.upper().endswith("/SKILL.MD") or context.failed:
            return None
        assert context.origin
        connection = MemoryIdentity(**context.openviking_connection) if context.openviking_connection else None
        lessons = await self._memory.experience(context.origin, connection, f"{path.split('/')[-2]}\n{result}")
        return {"result": f"{result}\n\n{lessons}"} if lessons else None
