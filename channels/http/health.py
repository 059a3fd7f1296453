"""The routes that say what this gateway is and what stands behind it."""

from datetime import datetime

from aiohttp import web

from .api import Api
from .responses import GatewayHealth, Health
from .wire import Refusal, Route, reply


class HealthRoutes:
    def __init__(self, api: Api) -> None:
        self._api = api

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/bot/v1/health", self.health, response=Health),
            Route("GET", "/health", self.gateway_health, response=GatewayHealth),
            *(Route(verb, "/api/v1/{path:.*}", self.openviking) for verb in ("GET", "POST", "PUT", "PATCH", "DELETE")),
        ]

    async def health(self, request: web.Request) -> web.Response:
        """Check that the agent is up."""
        return reply(Health(status="healthy", version=self._api.version, timestamp=datetime.now().isoformat()))

    async def gateway_health(self, request: web.Request) -> web.Response:
        """Describe the gateway to OpenViking's clients."""
        return reply(
            GatewayHealth(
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
        )

    async def openviking(self, request: web.Request) -> web.Response:
        """OpenViking's own API. A standalone gateway answers 503."""
        raise Refusal(503, "This gateway has no OpenViking server.")
