"""Counts what model calls cost, and enforces the budget."""

from typing import Protocol

from ..messages import Origin
from ..usage import Charge


class Meter(Protocol):
    async def admit(self, origin: Origin, turn_id: str) -> None:
        """Raises `OverBudget` if a cap is used up."""
        ...

    async def record(self, charge: Charge) -> None: ...
