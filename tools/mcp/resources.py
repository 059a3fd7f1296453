"""Lets the model list and read a server's resources, through two tools beside the server's own."""

import asyncio
from typing import Any

from mcp import Client, MCPError, types
from pydantic import ValidationError

from ...core.text import clip
from ...core.tool import Arguments
from .listing import ListedTool

LOOK_SECONDS = 5
MAX_SUMMARY_CHARS = 300


def _tool(name: str, description: str, method: str, parameter: str, *, required: bool) -> ListedTool:
    parameters: dict[str, Any] = {"type": "object", "properties": {parameter: {"type": "string"}}}
    return ListedTool(name, description, parameters | {"required": [parameter] if required else []}, True, method)


_TOOLS = [
    _tool("list_resources", "List this server's resources.", "resources/list", "cursor", required=False),
    _tool("read_resource", "Read one of this server's resources by its URI.", "resources/read", "uri", required=True),
]


async def resource_tools(client: Client) -> list[ListedTool]:
    """Many servers declare resources and have none. Their two tools would cost tokens in every turn for nothing."""
    if not client.server_capabilities.resources:
        return []
    try:
        async with asyncio.timeout(LOOK_SECONDS):
            page = await client.list_resources()
            return _TOOLS if page.resources or page.next_cursor or await _templates(client) else []
    except (MCPError, ValidationError):
        return []
    except TimeoutError:  # A slow list is probably a long one.
        return _TOOLS


async def list_resources(client: Client, arguments: Arguments) -> types.CallToolResult:
    cursor = arguments.get("cursor") or None
    page = await client.list_resources(cursor=cursor)
    lines = [_line(each.uri, each) for each in page.resources]
    if cursor is None:
        lines += [_line(f"Template {each.uri_template}", each) for each in await _templates(client)]
    if page.next_cursor:
        lines.append(f"There are more. Call again with this cursor: {page.next_cursor}")
    return types.CallToolResult(content=[types.TextContent(text="\n".join(lines))] if lines else [])


async def read_resource(client: Client, arguments: Arguments) -> types.CallToolResult:
    answer = await client.read_resource(arguments["uri"])
    return types.CallToolResult(content=[types.EmbeddedResource(resource=each) for each in answer.contents])


async def _templates(client: Client) -> list[types.ResourceTemplate]:
    try:
        return (await client.list_resource_templates()).resource_templates
    except MCPError as error:
        if error.code != types.METHOD_NOT_FOUND:
            raise
        return []


def _line(address: str, entry: types.Resource | types.ResourceTemplate) -> str:
    summary = " ".join(f"{entry.title or entry.name}. {entry.description or ''}".split())
    return f"{address} - {clip(summary, MAX_SUMMARY_CHARS)}"
