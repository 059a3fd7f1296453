"""Everything that the page adds to the server."""

from ....core.ports.job_store import JobStore
from ..api import Api
from ..wire import Route
from .assets import asset_routes
from .events import EventRoutes
from .live import LiveTurns
from .overview import OverviewRoutes


class Page:
    def __init__(self, api: Api, jobs: JobStore | None) -> None:
        self._api, self._jobs, self._live = api, jobs, LiveTurns()
        api.bus.observers.append(self._live.observe)

    def routes(self) -> list[Route]:
        groups = (EventRoutes(self._api, self._live), OverviewRoutes(self._api, self._jobs))
        return [*asset_routes(), *(route for group in groups for route in group.routes())]

    def close(self) -> None:
        """Ends the open streams, which the server would otherwise wait for."""
        self._api.bus.observers.remove(self._live.observe)
        self._live.close()
