"""A scheduler meets the same problem at every tick, and reports it once."""

import logging
from collections.abc import Iterable

log = logging.getLogger(__name__)


class Reports:
    def __init__(self) -> None:
        self._standing: set[str] = set()

    def update(self, problems: Iterable[str]) -> None:
        """`problems` are all that stand now."""
        standing = set(problems)
        for problem in sorted(standing - self._standing):
            log.warning("%s", problem)
        self._standing = standing
