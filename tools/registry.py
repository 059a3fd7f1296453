"""Which tools a turn has, and the one way to call them."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from langgraph.errors import GraphBubbleUp

from ..core.errors import SandboxError, ToolFailure
from ..core.messages import Origin
from ..core.text import clip, storable
from ..core.tool import Arguments, Tool, ToolContext, ToolResult
from .long_results import shorten

logger = logging.getLogger(__name__)


class ToolRegistry:
    def __init__(self, tools: Iterable[Tool]) -> None:
        """A later tool replaces an earlier one of the same name, and takes its place in the order."""
        self._tools = {tool.name: tool for tool in tools}

    def offered(self, origin: Origin) -> dict[str, Tool]:
        """What the model is shown, and all that may run."""
        return {
            name: tool
            for name, tool in self._tools.items()
            if name not in origin.disabled_tools and tool.offered(origin)
        }

    async def call(self, name: str, arguments: Arguments, context: ToolContext) -> ToolResult:
        """Answer the call, whatever goes wrong. Only cancellation and LangGraph's interrupts pass through."""
        result = await self._attempt(name, arguments, context)
        text = f"Error: {result.text.removeprefix('Error: ')}" if result.failed else result.text
        return replace(result, text=await shorten(storable(text), context.sandbox))

    async def _attempt(self, name: str, arguments: Arguments, context: ToolContext) -> ToolResult:
        offered = self.offered(context.origin)
        if name not in offered:
            choices = ", ".join(offered) or "none"
            return ToolResult(f"The tool {clip(name, 100)!r} is not available. Available: {choices}.", failed=True)
        try:
            return await offered[name].run(arguments, context)
        except (ToolFailure, SandboxError) as failure:
            return ToolResult(str(failure), failed=True)
        except GraphBubbleUp:
            raise
        except Exception as error:
            logger.exception("The tool %s failed unexpectedly", name)
            return ToolResult(f"{name} failed with {type(error).__name__}: {error}", failed=True)
