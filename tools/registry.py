"""Which tools a turn has, and the one way to call them."""

import logging
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

from langgraph.errors import GraphBubbleUp

from ..core.errors import SandboxError, ToolFailure
from ..core.messages import Origin
from ..core.text import clip, storable
from ..core.tool import Arguments, Tool, ToolContext, ToolResult, ToolSource
from .arguments import typed_for
from .hooks import Denied, Hooks
from .long_results import shorten
from .policy import Policy

log = logging.getLogger(__name__)


class ToolRegistry:
    def __init__(
        self,
        tools: Iterable[Tool],
        source: ToolSource | None = None,
        hooks: Hooks | None = None,
        policy: Policy | None = None,
    ) -> None:
        """A later tool replaces an earlier one of the same name, and takes its place in the order."""
        self._tools = {tool.name: tool for tool in tools}
        self._source = source
        self._hooks = hooks or Hooks()
        self._policy = policy or Policy()

    def offered(self, origin: Origin) -> dict[str, Tool]:
        """What the model is shown, and all that may run."""
        tools = (*self._tools.values(), *(self._source.tools() if self._source else ()))
        return {tool.name: tool for tool in tools if self._may_use(tool.name, origin) and tool.offered(origin)}

    def needs_approval(self, name: str, origin: Origin) -> bool:
        """Also for a server's tool that is not known yet, since it may be by the time the call runs."""
        could_run = self._may_use(name, origin) and (name in self._tools or self._source is not None)
        return could_run and self._policy.asks_first(name)

    def _may_use(self, name: str, origin: Origin) -> bool:
        return origin.may_use(name) and self._policy.permits(origin, name)

    async def call(self, name: str, arguments: Arguments, context: ToolContext) -> ToolResult:
        """Answer the call, whatever goes wrong. Only cancellation, interrupts and a failed hook pass through."""
        if self._source and name not in self.offered(context.origin):
            await self._source.expect(name)
            # Its schema was not known when the call was made. What a person approved is never changed.
            if (late := self.offered(context.origin).get(name)) and not self.needs_approval(name, context.origin):
                arguments = typed_for(late, arguments)
        offered = self.offered(context.origin)
        if name in offered:
            result = await self._between_hooks(offered[name], arguments, context)
        else:
            result = _failed(
                f"The tool {clip(name, 100)!r} is not available. Available: {', '.join(offered) or 'none'}."
            )
        is_private = name in offered and offered[name].private
        return replace(result, text=await shorten(storable(result.text), context.sandbox, save=not is_private))

    async def _between_hooks(self, tool: Tool, arguments: Arguments, context: ToolContext) -> ToolResult:
        if not self._hooks.by_event:
            return await _attempt(tool, arguments, context)
        call = {"tool_name": tool.name, "params": deepcopy(arguments)}
        try:
            await self._hooks.fire("tool.pre_call", context.origin, context.identity, call)
        except Denied as denial:
            return _failed(f"The call was denied: {denial}")
        result = await _attempt(tool, arguments, context)
        if result.delegated:
            return result
        payload = await self._hooks.fire(
            "tool.post_call", context.origin, context.identity, call | {"result": result.text}, result.failed
        )
        return replace(result, text=str(payload["result"]))


async def _attempt(tool: Tool, arguments: Arguments, context: ToolContext) -> ToolResult:
    try:
        result = await tool.run(arguments, context)
    except (ToolFailure, SandboxError) as failure:
        return _failed(str(failure))
    except GraphBubbleUp:
        raise
    except Exception as error:
        log.exception("The tool %s failed unexpectedly", tool.name)
        return _failed(f"{tool.name} failed with {type(error).__name__}: {error}")
    return replace(result, text=_failed(result.text).text) if result.failed else result


def _failed(text: str) -> ToolResult:
    return ToolResult(f"Error: {text.removeprefix('Error: ')}", failed=True)
