"""Asks a connected server what it offers, and keeps what the model can use."""

import asyncio
import logging
from typing import Any

from mcp import Client

from ...core.text import clip
from .listing import ListedTool
from .middleware import AS_LISTED
from .resources import resource_tools
from .schemas import UnusableSchema, normalise

MAX_TOOLS = 2000
MAX_PAGES = 500
MAX_DESCRIPTION_CHARS = 8000

logger = logging.getLogger(__name__)


async def list_tools(server: str, client: Client) -> list[ListedTool]:
    entries = await _entries(server, client) if client.server_capabilities.tools else []
    own = await asyncio.to_thread(_usable_tools, server, entries)
    tools = {tool.name: tool for tool in await resource_tools(client)} | own
    return sorted(tools.values(), key=lambda tool: tool.name)


async def _entries(server: str, client: Client) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        entries += [tool.meta[AS_LISTED] for tool in page.tools if tool.meta]
        cursor = page.next_cursor
        if not cursor or len(entries) > MAX_TOOLS:
            break
    if cursor or len(entries) > MAX_TOOLS:
        logger.warning("The MCP server '%s' lists over %d tools or %d pages", server, MAX_TOOLS, MAX_PAGES)
    return entries[:MAX_TOOLS]


def _usable_tools(server: str, entries: list[dict[str, Any]]) -> dict[str, ListedTool]:
    tools: dict[str, ListedTool] = {}
    for entry in entries:
        if (name := entry["name"]) in tools:
            continue
        try:
            parameters = normalise(entry.get("inputSchema"))
        except UnusableSchema as error:
            logger.warning("The tool %r of the MCP server '%s' is left out: %s", clip(name, 100), server, error)
            continue
        description = clip(str(entry.get("description") or name), MAX_DESCRIPTION_CHARS)
        hints = entry.get("annotations")
        read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
        tools[name] = ListedTool(name, description, parameters, read_only)
    return tools
