"""Who an admitted request acts as."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Middleware

from ...core.messages import Principal
from ...core.text import storable
from ...core.tool import MemoryIdentity
from .access import bearer_token, is_loopback, same_secret
from .requests import ProxiedIdentity
from .wire import Handler, Refusal


def scope_of(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:24]


STANDALONE_SCOPE = scope_of("standalone")
DEV_SCOPE = scope_of("dev")
# Both are open to every caller, and one becomes the other when a dev server comes or goes.
TWIN_SCOPES = {STANDALONE_SCOPE: DEV_SCOPE, DEV_SCOPE: STANDALONE_SCOPE}


@dataclass(frozen=True, slots=True)
class Caller:
    scope: str
    """Begins the chat id of each of the caller's sessions, so that callers never see each other's."""
    user_id: str = "anonymous"
    """The sender, when the request names none."""
    principal: Principal | None = None
    openviking: MemoryIdentity | None = None
    banned_tools: frozenset[str] = frozenset()


Identify = Callable[[web.Request, ProxiedIdentity | None], Awaitable[Caller]]


def withhold(token: str) -> Middleware:
    """Hide the gateway's token from the routes, which take a bearer key for OpenViking's and send it there."""

    @web.middleware
    async def without_token(request: web.Request, handler: Handler) -> web.StreamResponse:
        if token and same_secret(bearer_token(request), token):
            others = [(name, value) for name, value in request.headers.items() if name.lower() != "authorization"]
            # `clone` fails on a value that did not arrive as UTF-8.
            request = request.clone(headers=[(name, storable(value)) for name, value in others])
        return await handler(request)

    return without_token


def check_proxy(request: web.Request, proxied: ProxiedIdentity | None) -> None:
    if proxied and not is_loopback(request.remote or ""):
        raise Refusal(403, "openviking_connection is accepted only from this machine.")


async def standalone_caller(request: web.Request, proxied: ProxiedIdentity | None) -> Caller:
    check_proxy(request, proxied)
    return Caller(STANDALONE_SCOPE)
