"""A toolset holds an agent's tools. `only` and `under` return a narrowed copy."""

from collections.abc import Callable
from typing import Protocol, Self

from ..messages import Origin
from ..tool import Arguments, Tool, ToolContext, ToolFacts, ToolResult
from .policy import ToolPolicy


class Toolset(Protocol):
    def only(self, keep: Callable[[ToolFacts], bool]) -> Self: ...

    def under(self, policy: ToolPolicy) -> Self: ...

    def around(self, wrap: Callable[[Tool], Tool]) -> Self:
        """Returns a copy that passes each tool through `wrap` just before it is called."""
        ...

    def offered(self, origin: Origin) -> dict[str, Tool]: ...

    def needs_approval(self, name: str, origin: Origin) -> bool: ...

    def may_interrupt(self, tool: ToolFacts) -> bool:
        """Says whether the tool, or what was put `around` it, may call `interrupt()`."""
        ...

    async def call(self, name: str, arguments: Arguments, context: ToolContext) -> ToolResult: ...
