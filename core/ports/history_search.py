"""People search past conversations through this protocol, as the model does through its tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..messages import Origin
from .history_index import Passage


@dataclass(frozen=True, slots=True)
class Findings:
    passages: Sequence[Passage]
    """The best comes first."""
    notices: Sequence[str] = ()
    """Each says why the search may have missed something."""


class HistorySearch(Protocol):
    async def search(self, asker: Origin | None, query: str, after: str = "", before: str = "") -> Findings:
        """With no asker, every session is searched. Raises `BadInput` or `StorageError`."""
        ...
