"""The routes that say what this gateway is and what stands behind it."""

from datetime import datetime

from aiohttp import web

from .api import RouteGroup
from .responses import GatewayHealth, Health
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
        """Describe the gateway and the memory server behind it."""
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
        await self._api.upstream.add_health(health, request)
        return reply(health)
