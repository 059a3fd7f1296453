"""Who an admitted request acts as."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web

from ...core.messages import Principal
from ...core.tool import OpenVikingConnection
from .access import is_loopback
from .requests import ProxiedIdentity
from .wire import Refusal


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
    openviking: OpenVikingConnection | None = None
    banned_tools: frozenset[str] = frozenset()


Identify = Callable[[web.Request, ProxiedIdentity | None], Awaitable[Caller]]


def check_proxy(request: web.Request, proxied: ProxiedIdentity | None) -> None:
    if proxied and not is_loopback(request.remote or ""):
        raise Refusal(403, "openviking_connection is accepted only from this machine.")


async def standalone_caller(request: web.Request, proxied: ProxiedIdentity | None) -> Caller:
    check_proxy(request, proxied)
    return Caller(STANDALONE_SCOPE)
