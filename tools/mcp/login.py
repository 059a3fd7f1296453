"""Signs the operator in to a server, through a browser on this machine or on another one."""

import secrets
from collections.abc import Callable, Sequence

from mcp.client.oauth import Challenge, OAuthError, UserAuth, authorize_in_browser

from ...config.paths import DataPaths
from ...config.tools import McpServerSettings
from ...core.errors import BadInput
from .oauth import can_sign_in, explain, redirect_uri, user_auth

BROWSER_SECONDS = 300
_UNHEARD_PORT = 18799  # Nothing has to listen there, since the person copies the address from the browser.


class Login:
    """Its methods block the event loop, so they are for commands and not for the gateway."""

    def __init__(self, name: str, settings: McpServerSettings, paths: DataPaths) -> None:
        if not can_sign_in(settings):
            raise BadInput(f"The MCP server '{name}' is a command, or has its credentials in its settings.")
        self._name, self._settings, self._paths = name, settings, paths

    async def sign_in(self, more_scopes: Sequence[str], ask: Callable[[str], str] | None) -> None:
        """`ask` shows the address to open, and returns the one at which the browser ended. None opens a browser."""
        wanted = {"error": "insufficient_scope", "scope": " ".join(more_scopes)}
        challenge = Challenge(server_url=self._settings.url, params=wanted) if more_scopes else None
        try:
            auth = self._auth()
            if ask is None:
                await authorize_in_browser(auth, challenge, timeout=BROWSER_SECONDS)
                return
            session, back = secrets.token_hex(), redirect_uri(self._settings.oauth.callback_port or _UNHEARD_PORT)
            request = await auth.start_authorization(challenge, session_id=session, redirect_uri=back)
            await auth.finish_authorization(ask(request.url).strip(), session_id=session)
        except OAuthError as error:
            raise self._failure("signed in to", error) from None

    async def sign_out(self) -> None:
        """Delete the tokens, and ask the server to revoke them."""
        try:
            await self._auth().delete_tokens()
        except OAuthError as error:
            raise self._failure("signed out of", error) from None

    async def state(self) -> str:
        try:
            status = await self._auth().status()
        except OAuthError:
            return "unknown"
        return {"authorized": "signed in", "expired": "expired", "not_authorized": "-"}[status.state]

    def _auth(self) -> UserAuth:
        return user_auth(self._name, self._settings, self._paths)

    def _failure(self, what: str, error: OAuthError) -> BadInput:
        cause = explain(self._name, error, self._settings).rstrip(".")
        return BadInput(f"The MCP server '{self._name}' could not be {what}: {cause}.")
