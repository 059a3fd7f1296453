"""Lays out the graph of an agent that has middleware or a response format.

LangChain's `create_agent` is given the same arguments, and its schemas and nodes are then used in our own loop. So
hooks are composed and called by LangChain's code, and mean what they mean there.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, NotRequired, cast, get_type_hints

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.channels import EphemeralValue
from langgraph.types import Command
from typing_extensions import TypedDict

from ...core.context import Run
from ...core.errors import ConfigError
from ...core.history import notes
from ...core.state import SessionState
from ...nodes.model_call import model_call
from ...nodes.tool_dispatch import tool_call, tool_dispatch
from ..wiring import Builder, Layout, Node
from .edges import connect
from .invoking import noting_the_mode
from .model_hooks import HookedModels, OurRequest, TimeAndSender
from .tool_hooks import OurTools, through_hooks

_OUR_FIELDS = get_type_hints(SessionState, include_extras=True) | {
    "model_replied": NotRequired[Annotated[bool, EphemeralValue]]
}


class MiddlewareLayout(Layout):
    def __init__(
        self, model: str | BaseChatModel, tools: Sequence[BaseTool], middleware: Sequence[Any], response_format: Any
    ) -> None:
        _check(middleware)
        theirs = [tool for each in middleware for tool in getattr(each, "tools", ())]
        self._by_name = {tool.name: tool for tool in (*theirs, *tools)}
        self._has_format = response_format is not None
        self._wraps_model = self._has_format or _overrides(middleware, "wrap_model_call")
        self._wraps_tools = _overrides(middleware, "wrap_tool_call")
        stack = [OurRequest(), OurTools(), *middleware, TimeAndSender()]
        agent = create_agent(model, tools, middleware=stack, response_format=response_format)
        self._theirs: Any = agent.builder
        fields = get_type_hints(self._theirs.state_schema, include_extras=True) | _OUR_FIELDS
        self.state = cast(Any, TypedDict)("MiddlewareState", fields)
        self.input, self.output = self._theirs.input_schema, self._theirs.output_schema
        self.transformers = agent.stream_transformers

    def bound(self, node: Node, bind: Callable[[Node], Any]) -> Any:
        if node is model_call:
            return noting_the_mode(bind(self._model_call()) | RunnableLambda(_commands, _commands_async))
        if node in (tool_dispatch, tool_call) and self._wraps_tools:
            return noting_the_mode(bind(self._with_tool_hooks(node)))
        return bind(node)

    def connect(self, builder: Builder, route: Callable[[Any], Any]) -> None:
        connect(builder, self._theirs, route)

    def _model_call(self) -> Node:
        @wraps(model_call)
        async def hooked(state: SessionState, run: Run) -> Any:
            models = HookedModels(run.models, self._theirs.nodes["model"].runnable, self._by_name, state)
            if self._wraps_model:
                run = replace(run, agent=replace(run.agent, models=models))
            update: dict[str, Any] = {**await model_call(state, run)}
            known = {message.id for message in state["messages"]}
            reply = next((each for each in update.get("messages", ()) if each.id not in known), None)
            if not isinstance(reply, AIMessage):
                return update
            if self._wraps_model and not notes(reply).get("exhausted"):
                update["messages"] = [reply, *models.response.result[1:]]
            if (structured := models.response.structured_response) is not None or self._has_format:
                update["structured_response"] = structured
            return update | {"model_replied": True, "commands": models.commands}

        return hooked

    def _with_tool_hooks(self, node: Node) -> Node:
        @wraps(node)
        async def hooked(state: SessionState, run: Run) -> Any:
            tools = run.agent.tools.around(through_hooks(self._theirs.nodes["tools"].runnable))
            return await node(state, replace(run, agent=replace(run.agent, tools=tools)))

        return hooked


def _commands(update: dict[str, Any]) -> Any:
    """Each hook's update is a command of its own, so that a field's reducer sees them all."""
    own = {key: value for key, value in update.items() if key != "commands"}
    return [Command(update=own), *update["commands"]] if update.get("commands") else own


async def _commands_async(update: dict[str, Any]) -> Any:
    return _commands(update)


def _overrides(middleware: Sequence[Any], hook: str) -> bool:
    names = (hook, f"a{hook}")
    return any(getattr(type(each), name) is not getattr(AgentMiddleware, name) for each in middleware for name in names)


def _check(middleware: Sequence[Any]) -> None:
    seen: set[str] = set()
    for each in middleware:
        if not isinstance(each, AgentMiddleware):
            name = getattr(each, "__name__", type(each).__name__)
            raise ConfigError(f"The middleware {name} is not an instance of LangChain's AgentMiddleware.")
        if each.name in seen:
            raise ConfigError(f"The middleware {each.name} is given twice. Each needs a name of its own.")
        seen.add(each.name)
        if taken := sorted(get_type_hints(each.state_schema).keys() & _OUR_FIELDS.keys() - {"messages"}):
            raise ConfigError(f"The middleware {each.name} cannot run: the agent itself uses the field {taken[0]!r}.")
