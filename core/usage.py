"""Describes what a model call cost."""

from dataclasses import dataclass
from typing import Literal

from .events import Usage
from .messages import Origin

Purpose = Literal[
    "chat", "cron", "heartbeat", "webhook", "subagent", "compaction", "memory", "image", "transcription", "doctor"
]


@dataclass(frozen=True, slots=True)
class Charge:
    origin: Origin
    turn_id: str
    model: str
    purpose: Purpose
    usage: Usage
    cost: float | None
    """The cost is in US dollars, or None if the price is unknown."""
