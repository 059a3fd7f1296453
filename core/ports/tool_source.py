"""A source provides tools that come and go while the process runs, such as those of MCP servers."""

from collections.abc import Sequence
from typing import Protocol

from ..tool import Tool


class ToolSource(Protocol):
    def tools(self) -> Sequence[Tool]:
        """Returns the tools that are known now. It is called several times a step, so it must be cheap."""
        ...

    async def expect(self, name: str) -> None:
        """Waits a bounded time for an unknown tool that the model has called, if it may be about to appear."""
        ...
