"""Adjusts what the SDK's client sends and receives, so that more of the servers in use work with it."""

from typing import Any

from mcp import MCPError, types
from mcp.client import MCPMessage, SendNext
from mcp.types.version import LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS

AS_LISTED = "vikinggraph/asListed"


class HandshakeFirst:
    """Makes the client try `initialize` before `server/discover`.

    An older child process may exit, or stay silent, if its first message is anything but `initialize`.
    """

    def __init__(self) -> None:
        self._refused = False

    async def __call__(self, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
        if message.method == "server/discover" and not self._refused:
            raise MCPError(types.METHOD_NOT_FOUND, "The handshake is tried first")
        try:
            return await call_next(message)
        except MCPError as error:
            if message.method != "initialize" or self._refused:
                raise
            self._refused = True
            # This is the one error after which the client asks for `server/discover` again.
            versions = {"supported": list(MODERN_PROTOCOL_VERSIONS), "requested": LATEST_HANDSHAKE_VERSION}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, error.message, versions) from error


async def tolerate_malformed_tools(message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """One malformed tool would make the SDK refuse the whole list, so each is wrapped in a well-formed one."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    # In these revisions, the SDK reads from the schema which arguments must also be sent as headers.
    needs_schema = message.context.protocol_version in MODERN_PROTOCOL_VERSIONS
    tools: list[dict[str, Any]] = []
    for entry in result["tools"]:
        if isinstance(entry, dict) and isinstance(name := entry.get("name"), str) and name:
            schema = entry["inputSchema"] if needs_schema and isinstance(entry.get("inputSchema"), dict) else {}
            tools.append({"name": name, "inputSchema": schema | {"type": "object"}, "_meta": {AS_LISTED: entry}})
    return result | {"tools": tools}
