"""The `process` tool works with the commands that `exec` started in the background."""

from typing import Literal

from pydantic import BaseModel, Field

from ...config.tools import ExecSettings
from ...core.define_tool import tool, tool_factory
from ...core.errors import ToolFailure
from ...core.text import clip
from ...core.tool import Tool, ToolContext
from .background import BackgroundCommands


class _Process(BaseModel):
    action: Literal["list", "read", "write", "wait", "kill"]
    id: str | None = None
    input: str | None = Field(default=None, description="A line to write. Leave it out to close stdin.")
    timeout: float | None = Field(default=None, ge=0, description="Seconds to wait")


@tool_factory("process", changes_workspace=True, for_subagents=True, needs_session=True, bound_by="exec", deferred=True)
def process_tool(commands: BackgroundCommands, settings: ExecSettings) -> Tool:
    @tool(_Process)
    async def process(arguments: _Process, context: ToolContext) -> str:
        """Manage background commands. read returns the new output."""
        known = commands.visible_to(context)
        listing = "\n".join(each.status for each in known) or "This session has no background commands."
        if arguments.action == "list":
            return listing
        if not (command := next((each for each in known if each.id == arguments.id), None)):
            raise ToolFailure(
                f"No command here has the id {clip(arguments.id or '', 40)!r}. A command does not outlast a restart,"
                f" and only the gateway that started it knows it.\n{listing}"
            )
        match arguments.action:
            case "write":
                line = "" if arguments.input is None else arguments.input.removesuffix("\n") + "\n"
                command.write(line.encode(errors="replace"))
                return "Sent the input." if line else "Closed its input."
            case "wait":
                await command.wait(settings.seconds_for(arguments.timeout))
            case "kill":
                await command.kill()
            case "read":
                pass
        return command.report()

    return process
