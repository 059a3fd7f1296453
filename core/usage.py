"""What model calls cost, and who is told."""

from dataclasses import dataclass
from typing import Literal

from .events import Usage
from .messages import Origin

Purpose = Literal["chat", "cron", "heartbeat", "subagent", "compaction", "memory"]


@dataclass(frozen=True, slots=True)
class Charge:
    """One model call."""

    origin: Origin
    turn_id: str
    model: str
    purpose: Purpose
    usage: Usage
    cost: float | None
    """In US dollars; None where the price is unknown."""
