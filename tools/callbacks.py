"""Reports our own tools' calls to LangChain's callback handlers, as a LangChain tool does by itself."""

from dataclasses import replace

from langchain_core.runnables.config import ensure_config, get_async_callback_manager_for_config

from ..core.tool import Arguments, Tool, ToolContext, ToolResult


def with_callbacks(tool: Tool) -> Tool:
    async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
        manager = get_async_callback_manager_for_config(ensure_config())
        described = {"name": tool.name, "description": tool.description}
        handlers = await manager.on_tool_start(described, str(arguments), name=tool.name, inputs=arguments)
        try:
            result = await tool.run(arguments, context)
        except BaseException as error:
            await handlers.on_tool_error(error)
            raise
        await handlers.on_tool_end(result.text)
        return result

    return replace(tool, run=run)
