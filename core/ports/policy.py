"""A policy decides who may use which tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolCall

from ..messages import Origin
from ..tool import ToolFacts

DECISIONS = ("approve", "edit", "reject", "respond")


@dataclass(frozen=True, slots=True)
class Review:
    """Says what a person is shown of a call that waits, and what they may decide."""

    allowed: Sequence[str] = DECISIONS
    description: str | None = None
    args_schema: Mapping[str, Any] | None = None


class ToolPolicy:
    """Permits every tool and asks for no approval. A subclass restricts that."""

    def permits(self, origin: Origin, tool: ToolFacts) -> bool:
        return True

    def asks_first(self, tool: ToolFacts) -> bool:
        return False

    def review(self, call: ToolCall, state: Mapping[str, Any]) -> Review | None:
        """It is asked about each call of a tool that `asks_first`. None lets this call run without a question."""
        return Review()
