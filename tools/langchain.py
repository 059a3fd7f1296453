"""Offers an embedder's LangChain tool, or plain function, as one of ours."""

from collections.abc import Callable
from inspect import iscoroutinefunction
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import ValidationError

from ..core.define_tool import invalid_arguments
from ..core.errors import ToolFailure
from ..core.tool import Arguments, Tool, ToolContext, ToolResult


def from_langchain(tool: BaseTool | Callable[..., Any]) -> Tool:
    """Nothing says that such a tool is safe to repeat, so its calls are claimed like any side effect."""
    wrapped = tool if isinstance(tool, BaseTool) else _from_function(tool)

    async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
        call = {"type": "tool_call", "id": context.call_id, "name": wrapped.name, "args": dict(arguments)}
        try:
            reply = await wrapped.ainvoke(call)
        except ValidationError as error:
            raise invalid_arguments(wrapped.name, error) from error
        except ToolException as error:
            raise ToolFailure(str(error)) from error
        if not isinstance(reply, ToolMessage):
            raise ToolFailure(f"{wrapped.name} ran, but returned a {type(reply).__name__}, which is not supported.")
        return ToolResult(str(reply.text or reply.content), failed=reply.status == "error")

    return Tool(wrapped.name, wrapped.description, convert_to_openai_tool(wrapped)["function"]["parameters"], run)


def _from_function(function: Callable[..., Any]) -> BaseTool:
    description = None if function.__doc__ else function.__name__
    if iscoroutinefunction(function):
        return StructuredTool.from_function(coroutine=function, description=description)
    return StructuredTool.from_function(function, description=description)
