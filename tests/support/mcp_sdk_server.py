"""A server made with the official SDK. Run it for stdio, or use `serving`. Either way it has no `initialize`."""

import asyncio
import json
import secrets
import socket
import time
from contextlib import asynccontextmanager
from typing import Annotated

from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context
from mcp.shared.auth import OAuthToken
from pydantic import Field

REFUSAL = {"code": types.METHOD_NOT_FOUND, "message": "Method not found"}


class Provider:
    """Keeps what the SDK's authorization server issues. Its user agrees at once, and a refresh token works once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued, self.refreshes = [], 0

    def expire(self):
        for token in self.access.values():
            token.expires_at = int(time.time()) - 1

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state"})
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=2**40, **asked)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(code)

    async def load_refresh_token(self, client, token):
        return self.refresh.get(token)

    async def exchange_refresh_token(self, client, token, scopes):
        self.refreshes += 1
        return self._issue(self.refresh.pop(token.token))

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, grant):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        facts = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = AccessToken(token=access, expires_at=int(time.time()) + 3600, **facts)
        self.refresh[refresh] = RefreshToken(token=refresh, **facts)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(grant.scopes))


def build(**options):
    server, calls = MCPServer("orders", log_level="WARNING", **options), []

    @server.tool()
    def count(ctx: Context) -> str:
        calls.append(None)
        return f"{len(calls)} at {ctx.request_context.protocol_version}"

    @server.tool()
    def route(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool()
    def refuse() -> str:
        raise MCPError(types.INVALID_PARAMS, "Not today")

    @server.tool()
    async def hang() -> str:
        await asyncio.Event().wait()

    @server.tool()
    async def grow(ctx: Context) -> str:
        server.add_tool(lambda: "new", name="grown")
        await ctx.notify_tools_changed()
        return "grew"

    @server.resource("orders://policy", description="How returns work.")
    def policy() -> str:
        return "Returns are free."

    @server.resource("orders://order/{number}")
    def order(number: str) -> str:
        return f"Order {number} has left."

    return server


def without_handshake(app):
    async def guarded(scope, receive, send):
        if scope.get("path") != "/mcp" or dict(scope["headers"]).get(b"mcp-protocol-version") == b"2026-07-28":
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 400, "headers": []})
        await send({"type": "http.response.body"})

    return guarded


@asynccontextmanager
async def serving(provider=None, *, registers=True):
    """Yields the URL. With a provider, the server wants an OAuth token."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        auth = provider and AuthSettings(
            issuer_url=origin,
            resource_server_url=f"{origin}/mcp",
            validate_token_resource=True,
            required_scopes=["orders"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        app = (await asyncio.to_thread(build, auth=auth, auth_server_provider=provider)).streamable_http_app()
        app = app if provider else without_handshake(app)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=0.1))
        await asyncio.to_thread(server.config.load)
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"{origin}/mcp"
        finally:
            server.should_exit = True
            await running


if __name__ == "__main__":
    import os

    # The SDK would accept the handshake, so the first message is answered here, byte by byte to leave the rest unread.
    first = json.loads(b"".join(iter(lambda: os.read(0, 1), b"\n")))
    print(json.dumps({"jsonrpc": "2.0", "id": first["id"], "error": REFUSAL}), flush=True)
    build().run()
