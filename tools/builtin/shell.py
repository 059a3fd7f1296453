"""The `exec` tool runs a shell command in the sandbox."""

import asyncio
import math
from contextlib import suppress

from pydantic import BaseModel, Field

from ...config.tools import ExecSettings
from ...core.define_tool import tool, tool_factory
from ...core.errors import SandboxError, ToolFailure
from ...core.tool import Tool, ToolContext
from .background import BackgroundCommands

_NOT_RUNNABLE = (126, 127)
"""A shell exits with these codes if a program is not executable or is not found."""


class _Exec(BaseModel):
    command: str
    working_dir: str | None = None
    timeout: float | None = Field(default=None, ge=0, description="Seconds")
    background: bool | None = None


@tool_factory("exec", changes_workspace=True, runs_commands=True, for_subagents=True)
def exec_tool(settings: ExecSettings, commands: BackgroundCommands | None = None) -> Tool:
    @tool(_Exec)
    async def exec(arguments: _Exec, context: ToolContext) -> str:
        """Run a shell command, with no stdin. Use background for servers and long jobs."""
        if arguments.background:
            if not commands or "process" not in context.offered:
                raise ToolFailure("Background commands are not available here. Run it with a timeout instead.")
            return await commands.start(arguments.command, arguments.working_dir, arguments.timeout, context)
        timeout = settings.seconds_for(arguments.timeout)
        try:
            async with asyncio.timeout(timeout):
                code = await context.sandbox.run(arguments.command, arguments.working_dir, context.output)
        except TimeoutError as error:
            advice = f"Split the work, give a timeout of up to {settings.seconds_for(math.inf):g}, or use background."
            raise ToolFailure(
                f"The command timed out after {timeout:g} s and was killed. {advice}\n{context.output.text()}".rstrip()
            ) from error
        printed = context.output.text()
        if code:
            advice = await _script_advice(arguments, context) if code in _NOT_RUNNABLE else ""
            raise ToolFailure("\n".join(filter(None, ("The command failed.", printed, f"Exit code: {code}", advice))))
        return printed or "(no output)"

    return exec


async def _script_advice(arguments: _Exec, context: ToolContext) -> str:
    """Models often name a script in the working folder as if it were a program on the PATH."""
    name = arguments.command.strip().partition(" ")[0].removeprefix("./")
    if interpreter := {"sh": "bash", "py": "python3", "js": "node"}.get(name.rpartition(".")[2]):
        with suppress(SandboxError):
            if any(each.name == name for each in await context.sandbox.entries(arguments.working_dir or ".")):
                return f"{name} is here, but is not a program. Call exec again with the command: {interpreter} {name}"
    return ""
