"""Checks the MCP servers and the memory server."""

import asyncio
from collections.abc import Iterator
from functools import partial
from importlib import import_module

from ...config.root import Config
from ...config.tools import McpServerSettings
from ...core.errors import ConfigError
from ...core.system.environment import child_environment
from ...memory.servers import SERVER_NAME, SETTINGS_FIX, UNREACHABLE_FIX, configured_server
from ...tools.mcp.listing import ListedTool
from ...tools.mcp.names import exposed_names, spellings
from .check import Check, Failed, Skipped


def mcp_checks(config: Config) -> Iterator[Check]:
    for name, settings in config.bot.tools.mcp_servers.items():
        keys = "command, args and env" if settings.transport == "stdio" else "url, type and headers"
        fix = f"Check {keys} in bot.tools.mcp_servers.{name}."
        yield Check(f"MCP {name}", partial(_list_tools, name, settings, fix), fix)


async def _list_tools(name: str, settings: McpServerSettings, fix: str) -> str:
    if not settings.enabled_tools:
        raise Skipped("Its enabled_tools is empty, so it is never started.")
    module = await asyncio.to_thread(import_module, "...tools.mcp.session", __package__)
    session = module.Session(name, settings, lambda: None)
    listing: asyncio.Future[list[ListedTool]] = asyncio.Future()

    async def listed(tools: list[ListedTool]) -> None:
        if not listing.done():
            listing.set_result(tools)

    holding = asyncio.create_task(session.run(child_environment(()), listed))
    try:
        await asyncio.wait([holding, listing], return_when=asyncio.FIRST_COMPLETED)
    finally:
        holding.cancel()
        await asyncio.wait([holding])
    if not listing.done():
        printed = f" It last printed: {words.rstrip('.')}." if (words := session.stderr_tail()) else ""
        raise Failed(f"Not connected: {holding.result().rstrip('.')}.{printed} {fix}")
    tools = [tool.name for tool in listing.result()]
    known = {"*", *exposed_names([(name, tool) for tool in tools])}.union(*(spellings(name, tool) for tool in tools))
    if missing := [entry for entry in settings.enabled_tools if entry not in known]:
        offered = ", ".join(tools[:20]) or "none"
        raise Failed(f"It has no tool {', '.join(missing)}. Correct enabled_tools; its tools include: {offered}.")
    return f"It offers {len(tools)} tool(s)."


def memory_checks(config: Config) -> Iterator[Check]:
    async def attempt() -> str:
        if (server := configured_server(config)) is None:
            raise Skipped("No server is configured.")
        try:
            state = await server.probe()
        except ConfigError as error:
            raise Failed(f"{error} {SETTINGS_FIX}") from error
        server.check_exposure(config.bot.gateway.host)
        return f"It is up, {state}."

    yield Check(SERVER_NAME, attempt, UNREACHABLE_FIX)
