"""The `openviking_*` tools. Each call gets the sender's `Scope`, and reaches the server only through it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from ...core.define_tool import tool
from ...core.errors import MemoryUnavailable, StorageError, ToolFailure
from ...core.messages import Origin
from ...core.tool import Tool, ToolContext, ToolResult
from . import tools_find as find
from . import tools_read as read
from . import tools_write as write
from .connection import OpenVikingConnection
from .scope import Scope

_Action = Callable[[Any, Scope, ToolContext], Awaitable[str | ToolResult]]


def openviking_tools(
    link: OpenVikingConnection, is_enabled: Callable[[Origin], bool], readonly: bool, save_image: read.SaveImage
) -> list[Tool]:
    def define(name: str, model: type[BaseModel], action: _Action, **traits: bool) -> Tool:
        async def run(arguments: BaseModel, context: ToolContext) -> str | ToolResult:
            try:
                return await action(arguments, await _scope(link, context), context)
            except (MemoryUnavailable, StorageError) as error:
                raise ToolFailure(str(error)) from error

        run.__name__ = f"openviking_{name}"
        made = tool(model, offered=is_enabled)(run)
        parameters = dict(made.parameters)
        return replace(made, description=parameters.pop("description"), parameters=parameters, **traits)

    looking = partial(define, repeatable=True, private=True)
    return [
        looking("search", find.Search, find.search),
        looking("multi_read", read.MultiRead, partial(read.multi_read, save_image=save_image)),
        looking("list", find.List, find.list_folder),
        looking("grep", find.Grep, find.grep),
        looking("glob", find.Glob, find.glob),
        looking("diff_paths", find.DiffPaths, find.diff_paths),
        define("export", read.Export, read.export),
        *([] if readonly else [define("add_resource", write.AddResource, write.add_resource)]),
        define("memory_commit", write.MemoryCommit, write.memory_commit, private=True),
    ]


async def _scope(link: OpenVikingConnection, context: ToolContext) -> Scope:
    client = link.client_for(context.origin, context.identity)
    user_id = client.identity.user_id
    if link.auth_mode == "api_key":  # only the server knows whose key it is
        user_id = (await client.server.health(client.identity)).user_id
    return Scope.of(client, user_id or "default", context.origin.memory_peers)
