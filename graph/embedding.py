"""Builds the agent as a part of someone else's program."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.types import Checkpointer

from ..config.agents import DEFAULT_MODEL
from ..config.root import Config
from ..core.agent import AgentSpec, Limits
from ..core.context import Run, Services
from ..core.messages import Origin
from ..core.ports.models import Window
from ..providers.langchain.endpoint import LangChainEndpoint
from ..providers.models import Model, NamedModels
from ..sandboxes.host.direct import DirectSandbox
from ..tools.builtin.ask_user import ask_user
from ..tools.builtin.files import file_tools
from ..tools.builtin.search import search_tools
from ..tools.builtin.shell import exec_tool
from ..tools.builtin.todo import todo
from ..tools.langchain import from_langchain
from ..tools.registry import ToolRegistry
from ..workspace.folders import SHARED
from ..workspace.pool import Workspaces
from .hosted import hosted_graph
from .wiring import Graph


def build_graph(
    model: BaseChatModel,
    tools: Iterable[BaseTool | Callable[..., Any]] = (),
    checkpointer: Checkpointer = None,
    *,
    workspace: str | Path | None = None,
    builtin_tools: bool = True,
    max_tool_iterations: int = 50,
    may_ask: bool = False,
) -> Graph:
    """Compile the agent. Its input and output are `{"messages": [...]}`. `ov.conf` is not read.

    Args:
        model: Any LangChain chat model.
        tools: LangChain tools or plain functions. One named like a built-in tool replaces it.
        checkpointer: Any LangGraph checkpointer. Leave it out in a node of another graph, to use that graph's.
        workspace: The folder for prompt files, skills and the agent's work. It is seeded on first use.
            The default is the shared workspace of the default data folder.
        builtin_tools: False leaves out the file tools, `exec` and `todo`.
        max_tool_iterations: How many rounds of tool calls one turn may make.
        may_ask: True offers the `ask_user` tool, which pauses the graph on an interrupt. It needs a checkpointer.
    """
    defaults = Config()

    def folder(workspace_id: str) -> Path:
        return Path(workspace or defaults.paths.workspaces / workspace_id).expanduser().absolute()

    builtin = [*file_tools(defaults.paths.media), *search_tools(), exec_tool(defaults.bot.tools.exec), todo]
    own = [*(builtin if builtin_tools else ()), *([ask_user] if may_ask else ())]
    window = (model.profile or {}).get("max_input_tokens") or Window().context_tokens
    agent = AgentSpec(
        models=NamedModels({DEFAULT_MODEL: Model(LangChainEndpoint(model), Window(window))}),
        tools=ToolRegistry([*own, *map(from_langchain, tools)]),
        workspaces=Workspaces(SHARED, folder, lambda _, root: DirectSandbox(root)),
        limits=Limits(max_tool_iterations=max_tool_iterations),
    )
    services = Services()

    async def run_for(origin: Origin) -> Run:
        return Run(agent, services, origin)

    return hosted_graph(run_for, agent.limits, checkpointer)
