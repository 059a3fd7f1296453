"""The HTTP client under the SDK's transports. It bounds messages and reports the failures that the SDK swallows."""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from mcp.shared.exceptions import SessionNotFoundError

from .connection import MAX_MESSAGE_BYTES, TOO_LARGE, UNDELIVERED, McpConnection
from .proxied import ProxiedTransport

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 1
# The SDK copes when these fail: it tries an older revision, or lets us listen again.
_MAY_FAIL = ("server/discover", "subscriptions/listen")


class WatchedClient(httpx2.AsyncClient):
    """Creating one loads certificates, so do it in a thread."""

    def __init__(
        self, headers: dict[str, str], auth: httpx2.Auth | None, connection: McpConnection, *, sse: bool
    ) -> None:
        # Answers come uncompressed, so that the size limit holds. Reads need no timeout, since each call has one.
        timeout = httpx2.Timeout(_CONNECT_SECONDS, read=None)
        super().__init__(headers=headers, auth=auth, timeout=timeout, transport=ProxiedTransport())
        self.headers["accept-encoding"] = "identity"
        self._connection, self._sse = connection, sse

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx2.Timeout(_CLOSE_SECONDS).as_dict()
        method = request.headers.get("mcp-method")  # Only revisions without a handshake have this header.
        needs_answer = request.method == "POST" and method not in _MAY_FAIL
        in_session = needs_answer and "mcp-session-id" in request.headers
        try:
            response = await super().send(request, **options)
        except SessionNotFoundError:  # The OAuth client raises this for a 404 that the transport would overlook.
            self._connection.lose("it answered HTTP 404")
            raise
        except httpx2.TransportError as error:
            unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            if unreached and needs_answer and (in_session or method):
                return _undelivered(request, "it cannot be reached")
            if request.method == "POST" or self._sse:
                self._connection.lose(f"the connection failed with {type(error).__name__}")
            raise
        # The protocol says 404 for a session that is gone; many servers say 400.
        refused = response.status_code in (400, 404)
        if in_session and refused:
            await response.aclose()
            return _undelivered(request, f"it refused the session with HTTP {response.status_code}")
        # Without a handshake, those two statuses carry the ordinary error of one request.
        if response.is_error and (needs_answer or self._sse) and not (method and refused):
            self._connection.lose(f"it answered HTTP {response.status_code}")
        is_sse_stream = self._sse and request.method == "GET" and response.is_success
        response.stream = _WatchedBody(response, self._connection, is_sse_stream=is_sse_stream, answer=needs_answer)
        return response


def _undelivered(request: httpx2.Request, reason: str) -> httpx2.Response:
    error = {"code": UNDELIVERED, "message": reason}
    answer = {"jsonrpc": "2.0", "id": json.loads(request.content).get("id"), "error": error}
    return httpx2.Response(200, json=answer, request=request)


class _WatchedBody(httpx2.AsyncByteStream):
    def __init__(
        self, response: httpx2.Response, connection: McpConnection, *, is_sse_stream: bool, answer: bool
    ) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._body, self._connection = response.stream, connection
        self._is_sse_stream, self._answer = is_sse_stream, answer
        self._events = response.headers.get("content-type", "").startswith("text/event-stream")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._body:
                size = 0 if self._events and (b"\n\n" in chunk or b"\r\n\r\n" in chunk) else size + len(chunk)
                if size > MAX_MESSAGE_BYTES:
                    self._connection.lose(TOO_LARGE)
                    raise httpx2.ReadError(TOO_LARGE)
                yield chunk
        except httpx2.TransportError:
            if self._answer or self._is_sse_stream:
                self._connection.lose("the connection broke")
            raise
        if self._is_sse_stream:
            self._connection.lose("it closed the connection")

    async def aclose(self) -> None:
        await self._body.aclose()
