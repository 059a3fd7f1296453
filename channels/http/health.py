"""The routes that say what this gateway is and what stands behind it."""

from datetime import datetime

from aiohttp import web
from yarl import URL

from ...memory.openviking.client import Identity, Unreachable
from .api import RouteGroup
from .responses import GatewayHealth, Health
from .upstream import Upstream, credentials
from .wire import Route, reply


class HealthRoutes(RouteGroup):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/bot/v1/health", self.health, response=Health),
            Route("GET", "/health", self.gateway_health, response=GatewayHealth),
        ]

    async def health(self, request: web.Request) -> web.Response:
        """Check that the agent is up."""
        return reply(Health(status="healthy", version=self._api.version, timestamp=datetime.now().isoformat()))

    async def gateway_health(self, request: web.Request) -> web.Response:
        """Describe the gateway to OpenViking's clients."""
        health = GatewayHealth(
            status="ok",
            healthy=True,
            version=self._api.version,
            gateway="vikingbot",
            mode="standalone",
            upstream_source="none",
            upstream_configured=False,
            upstream_api_key_source="none",
            gateway_token_required=bool(self._api.config.bot.gateway.token.get_secret_value()),
        )
        if self._api.upstream:
            await _add_upstream(health, self._api.upstream, credentials(request))
        return reply(health)


async def _add_upstream(health: GatewayHealth, upstream: Upstream, claim: Identity) -> None:
    link = upstream.link
    health["mode"] = f"openviking_{upstream.source}"
    health["upstream_source"] = upstream.source
    health["upstream_configured"] = True
    health["upstream_api_key_source"] = link.key_source
    health["upstream_url"] = str(URL(link.server.url).with_user(None))
    health["auth_mode"] = link.auth_mode
    try:
        who = await upstream.health(claim)
    except Unreachable as error:
        health["upstream_status"], health["upstream_error"] = "unavailable", str(error)
        return
    health["upstream_status"], health["auth_mode"] = "ok", who.auth_mode
    if claim.api_key and who.role and who.account_id and who.user_id:
        health["role"], health["account_id"], health["user_id"] = who.role, who.account_id, who.user_id
