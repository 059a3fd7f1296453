"""The MCP servers of the configuration."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from ...config.root import Config
from ...core.ports.tool_source import ToolSource

PATIENCE_SECONDS = 5


@asynccontextmanager
async def open_mcp(config: Config, *, patient: bool) -> AsyncGenerator[ToolSource | None]:
    """`patient` is for a run whose first turn starts at once: it gives servers never tried before a moment."""
    if not config.bot.tools.mcp_servers:
        yield None
        return
    from ...core.system.environment import child_environment
    from ...tools.mcp.source import McpTools

    source = McpTools(config.bot.tools.mcp_servers, config.paths, child_environment(()))
    try:
        await source.start(PATIENCE_SECONDS if patient else 0)
        yield source
    finally:
        await source.close()
