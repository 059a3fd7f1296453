"""The `spawn` tool hands a task to a subagent."""

import hashlib
from collections.abc import Awaitable, Callable

from pydantic import BaseModel, Field

from ...core.define_tool import tool, tool_factory
from ...core.errors import ToolFailure, VikingError
from ...core.requests import Request, SubagentTask
from ...core.subagents import RunningSubagents
from ...core.text import clip
from ...core.tool import Tool, ToolContext, ToolResult

LABEL_CHARS = 30
MAX_LABEL_CHARS = 100


class _Spawn(BaseModel):
    task: str = Field(min_length=1)
    label: str | None = None
    wait: bool = Field(False, description="Return its result here, not later in the chat")


# It is safe to repeat: the subagent's id comes from the call, and the bus accepts an id once.
@tool_factory("spawn", repeatable=True, needs_session=True)
def spawn_tool(submit: Callable[[Request], Awaitable[object]], running: RunningSubagents) -> Tool:
    @tool(_Spawn)
    async def spawn(arguments: _Spawn, context: ToolContext) -> ToolResult:
        """Give a self-contained task to a subagent with file, command and web tools. Several run in parallel."""
        origin = context.origin
        # A hosted graph has no inbox for a later result, and one result must not start the next without end.
        if arguments.wait or origin.key.type == "graph" or origin.cause in ("subagent", "heartbeat", "command"):
            return ToolResult("", delegated=True)
        short_id = hashlib.sha256(context.call_id.encode()).hexdigest()[:8]
        label = clip(arguments.label or arguments.task[:LABEL_CHARS], MAX_LABEL_CHARS)
        name = f"subagent-{short_id}"
        running.enter(name)
        try:
            await submit(
                SubagentTask(origin, arguments.task, id=f"spawn:{context.call_id}", side_thread=name, label=label)
            )
        except VikingError as refusal:
            running.leave(name)
            raise ToolFailure(str(refusal)) from refusal
        return ToolResult(f"Subagent [{label}] started (id: {short_id}). Its result will arrive in this chat.")

    return spawn
