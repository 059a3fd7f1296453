"""Runs one connection to a server, from the handshake to its end."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import anyio
import httpx
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, McpError, types
from pydantic import ValidationError

from ...config.tools import McpServerSettings
from ...core.errors import ToolFailure
from ...core.text import clip
from ...core.tool import Arguments, ToolResult
from .connection import UNDELIVERED, ConnectionLost, McpConnection, Undelivered
from .http import WatchedClient
from .listing import ListedTool
from .results import to_result
from .schemas import UnusableSchema, normalise
from .secrets import redact
from .stdio import child_streams

CONNECT_SECONDS = 120
PING_SECONDS = 5
MAX_TOOLS = 2000
MAX_PAGES = 500
MAX_DESCRIPTION_CHARS = 8000
RELIST_PAUSE_SECONDS = 1

logger = logging.getLogger(__name__)

# The libraries log whole URLs and whatever a server sends. On our connections we report failures ourselves.
_in_mcp_connection = ContextVar("in_mcp_connection", default=False)
for _name in ("mcp.client.sse", "mcp.client.streamable_http", "client", "httpx", None):
    logging.getLogger(_name).addFilter(lambda record: not _in_mcp_connection.get())


class Session:
    def __init__(self, name: str, settings: McpServerSettings, changed: Callable[[], None]) -> None:
        """`changed` is called when `usable` turns true."""
        self._name, self._settings, self._changed = name, settings, changed
        self._connection = McpConnection()
        self._client: ClientSession | None = None
        self._work_pending = asyncio.Event()
        self._list_changed = False
        self._needs_ping = False
        self._abandoned: list[int] = []
        self._calls = 0

    @property
    def usable(self) -> bool:
        return self._client is not None and not self._needs_ping and self._connection.reason is None

    async def run(self, env: Mapping[str, str], listed: Callable[[list[ListedTool]], Awaitable[None]]) -> str:
        """Connect, serve calls until the connection ends, and return why it did. One task must do all of it."""
        _in_mcp_connection.set(True)
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as deadline, self._connect(env) as client:
                deadline.reschedule(None)
                try:
                    await self._connection.while_alive(self._serve(client, listed))
                except Exception as error:  # noqa: BLE001 - calls learn the cause before the slow closing
                    self._connection.lose(_describe(error))
        except Exception as error:  # noqa: BLE001 - whatever a server provokes in the SDK ends only its connection
            self._connection.lose(_describe(error))
        finally:
            self._connection.lose("the connection was closed")
        return self._redacted(self._connection.reason or "")

    def stderr_tail(self) -> str:
        printed = redact(self._connection.stderr.decode(errors="replace"), self._settings, self._settings.args)
        return " ".join(printed.split())[-500:]

    async def call(self, tool: str, arguments: Arguments, media: Path) -> ToolResult:
        assert self._client
        self._calls += 1
        try:
            answer = await self._connection.while_alive(self._request(self._client, tool, arguments))
        except McpError as error:
            if error.error.code != UNDELIVERED:
                raise ToolFailure(f"The MCP server '{self._name}' answered: {self._redacted(str(error))}") from None
            self._require_ping()
            raise Undelivered(str(error)) from None
        except (ConnectionLost, anyio.ClosedResourceError, anyio.BrokenResourceError):
            self._connection.lose("the connection was closed")
            raise ConnectionLost(self._redacted(self._connection.reason or "")) from None
        except ValidationError:
            raise ToolFailure(f"The MCP server '{self._name}' gave an answer that is not a tool result.") from None
        except asyncio.CancelledError:
            self._require_ping()
            raise
        finally:
            self._calls -= 1
        return await asyncio.to_thread(to_result, answer, media)

    async def _request(self, client: ClientSession, tool: str, arguments: Arguments) -> types.CallToolResult:
        # We avoid `call_tool`, which throws away a finished call's result if it does not fit the output schema.
        request = types.CallToolRequest(params=types.CallToolRequestParams(name=tool, arguments=arguments))
        request_id = client._request_id  # The SDK neither tells the id nor cancels a request.
        try:
            return await client.send_request(types.ClientRequest(request), types.CallToolResult)
        except asyncio.CancelledError:
            self._abandoned.append(request_id)
            self._work_pending.set()
            raise

    def _require_ping(self) -> None:
        self._needs_ping = True
        self._work_pending.set()

    def _redacted(self, text: str) -> str:
        return clip(redact(text, self._settings), 2000)

    @asynccontextmanager
    async def _connect(self, env: Mapping[str, str]) -> AsyncGenerator[ClientSession]:
        settings = self._settings
        if settings.transport == "stdio":
            if not settings.command:
                raise ConnectionLost("it has no command")
            argv = [settings.command, *settings.args]
            async with (
                child_streams(argv, {**env, **settings.env}, self._connection) as streams,
                ClientSession(*streams, message_handler=self._on_message) as client,
            ):
                yield client
            return
        if not settings.url.lower().startswith(("http://", "https://")):
            raise ConnectionLost("it needs a command, or a url that starts with http:// or https://")
        sse = settings.transport == "sse"
        http = await asyncio.to_thread(WatchedClient, settings.headers, self._connection, sse=sse)
        options: Any = {
            "transport": "sse" if sse else "streamable_http",
            "url": settings.url,
            "httpx_client_factory": lambda **_: http,
            "session_kwargs": {"message_handler": self._on_message},
        }
        async with create_session(options) as client:
            yield client

    async def _on_message(self, message: object) -> None:
        if isinstance(getattr(message, "root", None), types.ToolListChangedNotification):
            self._list_changed = True
            self._work_pending.set()

    async def _serve(self, client: ClientSession, listed: Callable[[list[ListedTool]], Awaitable[None]]) -> None:
        async with asyncio.timeout(CONNECT_SECONDS):
            handshake = await client.initialize()
        await listed(await self._list(client) if handshake.capabilities.tools else [])
        self._client = client
        self._changed()
        while True:
            await self._work_pending.wait()
            self._work_pending.clear()
            if self._needs_ping or self._abandoned:
                await self._cancel_and_ping(client)
            if self._list_changed:
                self._list_changed = False
                await listed(await self._list(client))
                await asyncio.sleep(RELIST_PAUSE_SECONDS)

    async def _cancel_and_ping(self, client: ClientSession) -> None:
        """Cancel the calls that got no answer, and end the connection unless the server answers a ping."""
        try:
            async with asyncio.timeout(min(PING_SECONDS, self._settings.tool_timeout / 4)):
                while self._abandoned:
                    params = types.CancelledNotificationParams(requestId=self._abandoned.pop())
                    await client.send_notification(types.ClientNotification(types.CancelledNotification(params=params)))
                await client.send_ping()
        except (McpError, TimeoutError) as error:
            # Any error of the server's own is a sign of life.
            if isinstance(error, TimeoutError) or error.error.code == UNDELIVERED:
                await self._let_calls_finish()
                raise
        self._needs_ping = False
        self._changed()

    async def _let_calls_finish(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.tool_timeout):
                while self._calls:  # noqa: ASYNC110 - rare, and simpler than signalling
                    await asyncio.sleep(0.02)

    async def _list(self, client: ClientSession) -> list[ListedTool]:
        entries: list[Any] = []
        cursor = None
        async with asyncio.timeout(CONNECT_SECONDS):
            for _ in range(MAX_PAGES):
                request = types.ListToolsRequest(params=types.PaginatedRequestParams(cursor=cursor) if cursor else None)
                page = await client.send_request(types.ClientRequest(request), _Page)
                entries += page.tools
                cursor = page.nextCursor
                if not cursor or len(entries) > MAX_TOOLS:
                    break
        if cursor or len(entries) > MAX_TOOLS:
            logger.warning("The MCP server '%s' lists over %d tools or %d pages", self._name, MAX_TOOLS, MAX_PAGES)
        return await asyncio.to_thread(self._usable_tools, entries[:MAX_TOOLS])

    def _usable_tools(self, entries: list[Any]) -> list[ListedTool]:
        tools: dict[str, ListedTool] = {}
        for entry in entries:
            name = entry.get("name") if isinstance(entry, dict) else None
            if not isinstance(name, str) or not name or name in tools:
                continue
            try:
                parameters = normalise(entry.get("inputSchema"))
            except UnusableSchema as error:
                logger.warning("The tool %r of the MCP server '%s' is left out: %s", clip(name, 100), self._name, error)
                continue
            description = clip(str(entry.get("description") or name), MAX_DESCRIPTION_CHARS)
            hints = entry.get("annotations")
            read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
            tools[name] = ListedTool(name, description, parameters, read_only)
        return sorted(tools.values(), key=lambda tool: tool.name)


class _Page(types.PaginatedResult):
    """This is looser than the SDK's model, in which one malformed tool makes the whole list invalid."""

    tools: list[Any]


def _describe(error: BaseException) -> str:
    match error:
        case BaseExceptionGroup():
            return _describe(error.exceptions[0])
        case ConnectionLost() | McpError():
            return str(error)
        case TimeoutError():
            return "it does not answer"
        case httpx.HTTPStatusError():
            return f"it answered HTTP {error.response.status_code}"
        case _:  # The text of any other error may quote a URL or a header.
            return f"the connection failed with {type(error).__name__}"
