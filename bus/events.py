"""Tells the parts that follow every turn, such as channels and schedulers, what each turn does."""

import logging
from collections.abc import Callable

from ..core.events import TurnEvent
from ..core.requests import Request

log = logging.getLogger(__name__)
Observer = Callable[[Request, TurnEvent], None]


class Observers(list[Observer]):
    """Each hears the events of every turn, wherever it runs. Of a heartbeat or a subagent it hears only the end."""

    def announce(self, request: Request, event: TurnEvent) -> None:
        for observe in self:
            try:
                observe(request, event)
            except Exception:
                log.exception("An observer failed; the turn goes on")
