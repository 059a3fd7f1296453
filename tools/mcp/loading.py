"""Keeps a large set of tools out of requests: the model sees their names, and loads those that it needs."""

from collections.abc import Mapping, Sequence
from os.path import commonprefix

from ...core.errors import ToolFailure
from ...core.text import clip
from ...core.tool import LOAD_TOOLS, Arguments, Tool, ToolContext, ToolResult

_PARAMETERS = {
    "type": "object",
    "properties": {"names": {"type": "array", "items": {"type": "string"}, "description": "Full tool names"}},
    "required": ["names"],
}
_DESCRIPTION_SHOWN = 300


def load_tools(by_server: Mapping[str, Sequence[Tool]]) -> Tool:
    known = {tool.name: tool for tools in by_server.values() for tool in tools}

    async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
        names = arguments.get("names")
        if not names or not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ToolFailure(f"Invalid arguments for {LOAD_TOOLS}. names: give a list of one or more tool names.")
        found = {name: known[name] for name in names if name in known and name not in context.origin.disabled_tools}
        lines = [f"Loaded {name}: {clip(tool.description, _DESCRIPTION_SHOWN)}" for name, tool in found.items()]
        if missing := [name for name in names if name not in found]:
            lines.append(f"Not available: {clip(', '.join(missing), 1000)}. Give full names, with their prefix.")
        return ToolResult("\n".join(lines), failed=not found)

    index = "\n".join(_compact([tool.name for tool in tools]) for tools in by_server.values() if tools)
    description = f"Load tools by full name before calling them. a_{{b,c}} stands for a_b and a_c. Available:\n{index}"
    return Tool(LOAD_TOOLS, description, _PARAMETERS, run, repeatable=True)


def _compact(names: list[str]) -> str:
    shared = commonprefix(names)  # noqa: RUF071 - these are not paths
    prefix = shared[: shared.rfind("_") + 1]
    return f"{prefix}{{{','.join(name.removeprefix(prefix) for name in names)}}}"
