"""Sends each tool call through LangChain's tool node, which runs `wrap_tool_call`.

The policy and approvals have been applied by then, and long results are shortened afterwards.
"""

from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, ToolException

from ...core.errors import SandboxError, ToolFailure
from ...core.tool import Arguments, Tool, ToolContext, ToolResult
from ...tools.langchain import result_of
from .invoking import invoke, wait_for


@dataclass
class _Call:
    tool: Tool
    context: ToolContext
    result: ToolResult | None = None
    """One of our own tools gave this, with the facts that a `ToolMessage` has no place for."""


_current: ContextVar[_Call] = ContextVar("hooked_call")


class OwnTool(BaseTool):
    """Shows a built-in or MCP tool to the hooks as a LangChain tool."""

    handle_tool_error: Any = True

    @classmethod
    def described_by(cls, function: Mapping[str, Any]) -> Self:
        return cls(name=function["name"], description=function["description"], args_schema=function["parameters"])

    def _run(self, /, **arguments: Any) -> str:
        return wait_for(self._arun(**arguments))

    async def _arun(self, /, **arguments: Any) -> str:
        call = _current.get(None)
        if call is None or call.tool.name != self.name:
            raise ToolException(f"Error: {self.name} runs only when the model has called it.")
        try:
            call.result = await call.tool.run(arguments, call.context)
        except (ToolFailure, SandboxError) as failure:
            raise ToolException(f"Error: {failure}") from failure
        if call.result.failed:
            raise ToolException(call.result.text)
        return call.result.text


class OurTools(AgentMiddleware[Any, Any]):
    """As the first middleware, this supplies the tools that LangChain's node does not know."""

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return handler(_with_tool(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await handler(_with_tool(request))


def _with_tool(request: ToolCallRequest) -> ToolCallRequest:
    return request.override(tool=request.tool or OwnTool.described_by(_current.get().tool.schema()["function"]))


def through_hooks(node: Runnable[Any, Any]) -> Callable[[Tool], Tool]:
    def wrap(tool: Tool) -> Tool:
        async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
            call = _Call(tool, context)
            request = {"type": "tool_call", "id": context.tool_call_id, "name": tool.name, "args": arguments}
            token = _current.set(call)
            try:
                output = await invoke(
                    node, {"__type": "tool_call_with_context", "tool_call": request, "state": context.state}
                )
            finally:
                _current.reset(token)
            result = result_of(output, context)
            if own := call.result:
                source = own.source if result.text == own.text else None
                return replace(
                    result, images=own.images, post=own.post, delegated=own.delegated, plan=own.plan, source=source
                )
            return result

        return replace(tool, run=run)

    return wrap
