"""Logs a problem once, although a scheduler meets it again at every tick."""

import logging
from collections.abc import Iterable

log = logging.getLogger(__name__)


class Reports:
    def __init__(self) -> None:
        self._current: set[str] = set()

    def update(self, problems: Iterable[str]) -> None:
        """Takes all the current problems, and logs those that are new."""
        current = set(problems)
        for problem in sorted(current - self._current):
            log.warning("%s", problem)
        self._current = current
