"""The `openviking_*` tools. Each call gets the sender's `MemoryScope`, and reaches the server only through it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from ...core.define_tool import tool
from ...core.errors import MemoryUnavailable, StorageError, ToolFailure
from ...core.messages import Origin
from ...core.tool import Tool, ToolContext, ToolResult
from . import tools_find as find
from . import tools_read as read
from . import tools_write as write
from .connection import OpenVikingConnection
from .scope import MemoryScope

_Action = Callable[..., Awaitable[str | ToolResult]]
_READS = {"repeatable": True, "private": True}
_TABLE: dict[str, tuple[type[BaseModel], _Action, dict[str, bool]]] = {
    "openviking_search": (find.Search, find.search, _READS),
    "openviking_multi_read": (read.MultiRead, read.multi_read, _READS),
    "openviking_list": (find.List, find.list_folder, _READS),
    "openviking_grep": (find.Grep, find.grep, _READS),
    "openviking_glob": (find.Glob, find.glob, _READS),
    "openviking_diff_paths": (find.DiffPaths, find.diff_paths, _READS),
    "openviking_export": (read.Export, read.export, {"changes_workspace": True}),
    "openviking_add_resource": (write.AddResource, write.add_resource, {}),
    "openviking_memory_commit": (write.MemoryCommit, write.memory_commit, {"private": True}),
}
TOOL_NAMES = tuple(_TABLE)


def openviking_tools(
    connection: OpenVikingConnection, is_enabled: Callable[[Origin], bool], readonly: bool, save_image: read.SaveImage
) -> list[Tool]:
    def define(name: str, model: type[BaseModel], action: _Action, traits: dict[str, bool]) -> Tool:
        if action is read.multi_read:
            action = partial(action, save_image=save_image)

        async def run(arguments: BaseModel, context: ToolContext) -> str | ToolResult:
            try:
                return await action(arguments, await _scope(connection, context), context)
            except (MemoryUnavailable, StorageError) as error:
                raise ToolFailure(str(error)) from error

        run.__name__ = name
        made = tool(model, offered=is_enabled)(run)
        parameters = dict(made.parameters)
        return replace(made, description=parameters.pop("description"), parameters=parameters, **traits)

    return [define(name, *row) for name, row in _TABLE.items() if not (readonly and row[1] is write.add_resource)]


async def _scope(connection: OpenVikingConnection, context: ToolContext) -> MemoryScope:
    client = connection.client_for(context.origin, context.identity)
    user_id = client.identity.user_id
    if connection.auth_mode == "api_key":  # only the server knows whose key it is
        user_id = (await client.server.health(client.identity)).user_id
    return MemoryScope.of(client, user_id or "default", context.origin.memory_peers)
