"""Builds the part of the prompt that is not history."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson
from langchain_core.messages import BaseMessage

from ...core.context import Run
from ...core.history import current_turn, replies
from ...core.state import SessionState, TurnPrompt
from ...core.tool import LOAD_TOOLS
from .sizes import request_bytes, text_size

TOOL_USE = """\
You are an expert in calling functions. Any file or folder that the user names is in your workspace: read or list it \
with a function call, and never ask what it holds. If a function can do what the user asks, reply with the function \
call only. Answer questions of general knowledge or language yourself, with no call."""
"""This follows the workspace's text. Without it, a small model often says that it cannot reach files."""
MIN_ROOM_BYTES = 2000


async def turn_prompt_for(state: SessionState, run: Run) -> TurnPrompt:
    plan = state.get("plan", "")
    if prompt := state.get("prompt"):
        return prompt if prompt.plan == plan else replace(prompt, plan=plan)
    workspace, memory = await run.workspace(), run.agent.memory
    sections = await workspace.prompt_sections()
    opening = current_turn(state["messages"])[0]
    recall = await memory.recall(run, opening.text, opening is state["messages"][0] and not state.get("summary"))
    facts = await memory.facts.profile(run, state["messages"]) if memory.facts else ""
    profile = "\n\n".join(filter(None, (recall.profile, facts)))
    schemas = schemas_for(state["messages"], run)
    if run.agent.explains_tools:
        sections = [workspace.sandbox.description, *sections, TOOL_USE if schemas else ""]
    parts = (run.agent.instructions, *sections, run.instructions)
    system = "\n\n".join(filter(None, parts))
    window = run.models.window(run, run.purpose)
    room = request_bytes(window) - text_size(system + profile + plan + recall.memories) - len(orjson.dumps(schemas))
    return TurnPrompt(system, recall.memories, max(room, MIN_ROOM_BYTES), profile, plan)


def schemas_for(messages: Sequence[BaseMessage], run: Run) -> list[dict[str, Any]]:
    tools = run.tools.offered(run.origin)
    loaded = _loaded(messages) if LOAD_TOOLS in tools else set()
    return [tool.schema() for tool in tools.values() if not tool.deferred or tool.name in loaded]


def _loaded(messages: Sequence[BaseMessage]) -> set[str]:
    """A tool that was called without being loaded counts too, so that the model can correct its arguments."""
    calls = [call for reply in replies(messages) for call in reply.tool_calls]
    lists = [call["args"].get("names") if call["name"] == LOAD_TOOLS else [call["name"]] for call in calls]
    return {str(name) for names in lists if isinstance(names, list) for name in names}
