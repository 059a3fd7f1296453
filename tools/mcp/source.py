"""Offers the tools of all configured servers to the registry as one source."""

import asyncio
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...config.paths import DataPaths
from ...config.tools import McpServerSettings
from ...core.errors import ToolFailure
from ...core.tool import LOAD_TOOLS, Arguments, Tool, ToolContext, ToolResult
from .listing import ListedTool
from .names import exposed_names, prefixes, spellings
from .server import Server

DEFER_PAST_CHARS = 24_000

logger = logging.getLogger(__name__)


class McpTools:
    def __init__(self, servers: Mapping[str, McpServerSettings], paths: DataPaths, env: Mapping[str, str]) -> None:
        """`env` is what every child process inherits."""
        self._servers = [
            Server(name, settings, paths, self._rebuild) for name, settings in servers.items() if settings.enabled
        ]
        self._env = env
        self._tools: list[Tool] = []
        self._reported: set[tuple[str, str]] = set()

    async def start(self, seconds: float) -> None:
        new = [server for server in self._servers if await server.start(self._env)]
        self._rebuild()
        await _first_attempts(new, seconds)

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers))

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def expect(self, name: str) -> None:
        likely = [server for server in self._servers if name == LOAD_TOOLS or name.startswith(prefixes(server.name))]
        await _first_attempts(likely, max((server.settings.tool_timeout for server in likely), default=0))

    def _rebuild(self) -> None:
        listed = [(server, tool) for server in self._servers for tool in server.tools]
        names = exposed_names([(server.name, tool.name) for server, tool in listed])
        tools: list[Tool] = []
        unmatched = {(s.name, entry) for s in self._servers if s.tools for entry in s.settings.enabled_tools}
        for name, (server, tool) in zip(names, listed, strict=True):
            if entries := {"*", name, *spellings(server.name, tool.name)}.intersection(server.settings.enabled_tools):
                tools.append(_tool(name, server, tool))
                unmatched -= {(server.name, entry) for entry in entries}
        for server_name, entry in sorted(unmatched - self._reported):
            logger.warning("enabled_tools of the MCP server '%s' names %r, which it does not offer", server_name, entry)
        self._reported |= unmatched
        self._tools = [replace(tool, deferred=True) for tool in tools] if schemas_are_too_long(tools) else tools


def schemas_are_too_long(tools: Iterable[Tool]) -> bool:
    size = 0
    for tool in tools:
        size += len(json.dumps(tool.schema(), ensure_ascii=False, separators=(",", ":")))
        if size > DEFER_PAST_CHARS:
            return True
    return False


async def _first_attempts(servers: Iterable[Server], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for server in servers:
                await server.tried.wait()


def _tool(name: str, server: Server, listed: ListedTool) -> Tool:
    def check(arguments: Arguments) -> list[str]:
        from .schemas import problems

        return problems(listed.parameters, arguments)

    async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
        if found := await asyncio.to_thread(check, arguments):
            raise ToolFailure(f"Invalid arguments for {name}. {'; '.join(found)}. Correct them and call it again.")
        return await server.call(listed, arguments)

    return Tool(name, listed.description, listed.parameters, run, repeatable=listed.read_only)
