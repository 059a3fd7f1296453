"""Asks the OpenViking server who a caller is, and remembers the answer for a while."""

import asyncio
import re
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from aiohttp import web

from ...core.errors import MemoryUnavailable
from ...core.messages import Principal
from ...core.tool import MemoryIdentity
from ...memory.openviking.client import Health, Identity, KeyRejected, Refused, Unreachable
from ...memory.openviking.connection import OpenVikingConnection
from ...tools.builtin.table import names_where
from .access import bearer_token
from .callers import DEV_SCOPE, Caller, check_proxy, digest, scope_of
from .requests import ProxiedIdentity, check_id
from .wire import RETRY_LATER, Refusal, invalid

TRUST_SECONDS = 60
OUTAGE_TRUST_SECONDS = 3600
CHECK_SECONDS = 5
RECHECK_SECONDS = 1
CALLERS_HELD = 10_000
MAX_CREDENTIAL_CHARS = 4096
PEER_HEADER = "X-OpenViking-Actor-Peer"
_FITS_A_HEADER = re.compile(f"[ -~]{{0,{MAX_CREDENTIAL_CHARS}}}")
_NEEDS = {
    "api_key": "a user or admin key in X-API-Key or Authorization: Bearer",
    "trusted": "the root key in X-API-Key, with X-OpenViking-Account and X-OpenViking-User",
}


@dataclass(slots=True)
class _Verified:
    who: Health
    confirmed_at: float
    asked_at: float


def source_of(link: OpenVikingConnection) -> str:
    """To OpenViking's clients, a managed link is an inherited one."""
    return "explicit" if link.source == "explicit" else "inherited"


def credentials(request: web.Request, proxied: ProxiedIdentity | None = None) -> Identity:
    """Returns the identity that the caller claims, which is not yet verified."""
    if proxied:
        key = proxied.api_key.get_secret_value() if proxied.api_key else None
        return Identity(key, proxied.account_id, proxied.user_id)
    headers = request.headers
    key = headers.get("X-API-Key") or bearer_token(request)
    return Identity(key, headers.get("X-OpenViking-Account"), headers.get("X-OpenViking-User"))


class Upstream:
    def __init__(self, link: OpenVikingConnection) -> None:
        self.link = link
        self.source = source_of(link)
        self._verified: OrderedDict[str, _Verified] = OrderedDict()
        self._reported_mode = link.auth_mode
        self._mode_asked_at = monotonic()
        self._mode_check: asyncio.Task[None] | None = None

    async def close(self) -> None:
        if self._mode_check:
            self._mode_check.cancel()
            await asyncio.wait([self._mode_check])

    async def identify(self, request: web.Request, proxied: ProxiedIdentity | None) -> Caller:
        check_proxy(request, proxied)
        peer = _peer(request, proxied)
        await self.check_mode()
        if self.link.auth_mode == "dev":
            principal = Principal(peer_id=peer) if peer else None
            return Caller(DEV_SCOPE, principal=principal, openviking=MemoryIdentity(actor_peer_id=peer))
        claim = credentials(request, proxied)
        who = await self._verify(claim)
        return Caller(
            scope_of(f"openviking:{who.account_id}:{who.user_id}"),
            str(who.user_id),
            Principal(who.account_id, who.user_id, peer),
            MemoryIdentity(claim.api_key, who.account_id, who.user_id, peer, who.role),
            names_where(lambda tool: tool.runs_commands) if who.role == "user" else frozenset(),
        )

    async def check_mode(self) -> None:
        """Refuses while the server runs in another auth mode. Otherwise the check runs in the background."""
        if self._reported_mode != self.link.auth_mode:
            await self._ask_mode()
            self._require_same_mode()
        elif monotonic() - self._mode_asked_at >= TRUST_SECONDS and (not self._mode_check or self._mode_check.done()):
            self._mode_check = asyncio.create_task(self._ask_mode())

    async def health(self, claim: Identity, seconds: float = CHECK_SECONDS) -> Health:
        """Credentials that the server turns down give a `Health` that names nobody. Raises `Unreachable`."""
        if not all(map(_FITS_A_HEADER.fullmatch, claim.headers().values())):
            claim = Identity()
        try:
            health = await self.link.server.health(claim, seconds)
        except (KeyRejected, Refused):
            return Health(self._reported_mode)
        self._reported_mode, self._mode_asked_at = health.auth_mode, monotonic()
        return health

    async def _ask_mode(self) -> None:
        self._mode_asked_at = monotonic()
        with suppress(MemoryUnavailable):  # A server that is down has not changed its mode.
            await self.health(Identity())

    def _require_same_mode(self) -> None:
        if self._reported_mode != self.link.auth_mode:
            change = f"from {self.link.auth_mode} to {self._reported_mode}"
            raise Refusal(503, f"OpenViking's auth mode has changed {change}. Restart the gateway.")

    async def _verify(self, claim: Identity) -> Health:
        mode = self.link.auth_mode
        if not claim.api_key or (mode == "trusted" and not (claim.account_id and claim.user_id)):
            raise Refusal(401, f"OpenViking's auth mode {mode} needs {_NEEDS[mode]}.")
        claim_id, now = digest(ascii(claim.headers())), monotonic()
        known = self._verified.get(claim_id)
        if known and now - known.confirmed_at >= OUTAGE_TRUST_SECONDS:
            known = None
        if known and now - known.asked_at < TRUST_SECONDS:
            return known.who
        try:
            who = await self.health(claim, RECHECK_SECONDS if known else CHECK_SECONDS)
        except Unreachable as error:
            if not known:
                raise Refusal(502, f"The caller cannot be verified. {error}", RETRY_LATER) from error
            known.asked_at = now
            return known.who
        self._verified.pop(claim_id, None)
        self._require_same_mode()
        if not _proves(who, claim):
            raise Refusal(401, f"OpenViking did not accept the caller's key. Auth mode {mode} needs {_NEEDS[mode]}.")
        self._verified[claim_id] = _Verified(who, now, now)
        if len(self._verified) > CALLERS_HELD:
            self._verified.popitem(last=False)
        return who


def _proves(who: Health, claim: Identity) -> bool:
    if who.auth_mode == "trusted":
        return (who.account_id, who.user_id) == (claim.account_id, claim.user_id)
    return who.role in ("user", "admin") and bool(who.account_id and who.user_id)


def _peer(request: web.Request, proxied: ProxiedIdentity | None) -> str | None:
    try:
        return (proxied and proxied.actor_peer_id) or check_id(request.headers.get(PEER_HEADER, "")) or None
    except ValueError as error:
        raise invalid(("header", PEER_HEADER), str(error)) from None
