"""A policy decides who may use which tool."""

from ..messages import Origin
from ..tool import ToolFacts


class ToolPolicy:
    """Permits every tool and asks for no approval. A subclass restricts that."""

    def permits(self, origin: Origin, tool: ToolFacts) -> bool:
        return True

    def asks_first(self, tool: ToolFacts) -> bool:
        return False
