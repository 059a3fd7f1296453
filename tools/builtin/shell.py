"""The `exec` tool runs a shell command in the sandbox."""

import asyncio

from pydantic import BaseModel

from ...core.define_tool import tool, tool_factory
from ...core.errors import ToolFailure
from ...core.tool import Tool, ToolContext


class _Exec(BaseModel):
    command: str
    working_dir: str | None = None


@tool_factory("exec", changes_workspace=True, runs_commands=True, for_subagents=True)
def exec_tool(timeout: float) -> Tool:
    @tool(_Exec)
    async def exec(arguments: _Exec, context: ToolContext) -> str:
        """Run a shell command, with no stdin, and return its output."""
        try:
            async with asyncio.timeout(timeout):
                code = await context.sandbox.run(arguments.command, arguments.working_dir, context.output)
        except TimeoutError as error:
            advice = "Split the work, or start it in the background if your sandbox allows."
            raise ToolFailure(
                f"The command timed out after {timeout:g} s and was killed. {advice}\n{context.output.text()}".rstrip()
            ) from error
        printed = context.output.text()
        if code:
            raise ToolFailure("\n".join(filter(None, ("The command failed.", printed, f"Exit code: {code}"))))
        return printed or "(no output)"

    return exec
