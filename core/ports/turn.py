"""Says what models and telemetry may know of the turn that they serve."""

from typing import Protocol

from ..messages import Origin


class TurnContext(Protocol):
    origin: Origin
    turn_id: str
    model: str | None
    is_subagent: bool

    @property
    def agent_name(self) -> str: ...
