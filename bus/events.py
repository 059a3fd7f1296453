"""Tells the parts that follow every turn, such as channels and schedulers, what each turn does."""

import logging
from collections.abc import Callable

from ..core.events import TurnEvent
from ..core.requests import Request

log = logging.getLogger(__name__)
Observer = Callable[[Request, TurnEvent], None]


class Observers(list[Observer]):
    """Each observer gets the events of every turn on any gateway, but only the end of a heartbeat or a subagent."""

    def announce(self, request: Request, event: TurnEvent) -> None:
        for observe in self:
            try:
                observe(request, event)
            except Exception:
                log.exception("An observer failed; the turn goes on")
