"""Runs one scenario through LangChain's `create_agent` and through `build_graph`, and compares what a caller sees."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from vikinggraph.graph import build_graph

THREAD = {"configurable": {"thread_id": "1"}}


def call(name, id=None, /, **arguments):
    return {"name": name, "args": arguments, "id": id or f"call_{name}", "type": "tool_call"}


def calls(*tool_calls):
    return AIMessage("", tool_calls=list(tool_calls))


class ScriptedModel(BaseChatModel):
    """Gives its replies in order. A reply is a text, an `AIMessage`, or an exception to raise."""

    replies: list[Any]
    requests: list[Any] = []  # noqa: RUF012
    """This holds the messages of each request."""
    options: list[Any] = []  # noqa: RUF012
    """This holds the other arguments of each request, such as `tools`."""

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[*map(convert_to_openai_tool, tools)], **options)

    def _reply(self, messages, options):
        reply = self.replies[len(self.requests)]
        self.requests.append(messages)
        self.options.append(options)
        if isinstance(reply, Exception):
            raise reply
        return AIMessage(reply) if isinstance(reply, str) else reply.model_copy(deep=True)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, options))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        reply = self._reply(messages, options)
        for index, word in enumerate(reply.text.split(" ")):
            yield ChatGenerationChunk(message=AIMessageChunk(f" {word}" if index else word))
        for index, each in enumerate(reply.tool_calls):
            chunk = {"name": each["name"], "args": json.dumps(each["args"]), "id": each["id"], "index": index}
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[chunk]))


@dataclass
class Outcome:
    graph: Any
    model: ScriptedModel
    state: dict = field(default_factory=dict)
    """This is the graph's last output."""
    interrupts: list = field(default_factory=list)
    tokens: list = field(default_factory=list)
    """The `messages` stream gave these texts from the model."""
    results: list = field(default_factory=list)
    """The `messages` stream gave these tool results."""
    custom: list = field(default_factory=list)
    """The `custom` stream gave these, apart from our own events."""

    @property
    def messages(self):
        return [*map(essentials, self.state["messages"])]


def essentials(message):
    """Leaves out ids and metadata, which differ from run to run."""
    if isinstance(message, ToolMessage):
        return ("tool", message.content, message.name, message.tool_call_id, message.status, message.artifact)
    if isinstance(message, AIMessage):
        return ("ai", message.text, [(each["name"], each["args"], each["id"]) for each in message.tool_calls])
    return (message.type, message.content)


def standard(interrupt):
    """Leaves out the fields that our approvals have beside LangChain's."""
    if isinstance(interrupt, dict) and "action_requests" in interrupt:
        return {key: interrupt[key] for key in ("action_requests", "review_configs")}
    return interrupt


async def play(graph, model, inputs=("Go.",), context=None):
    """Sends each input on one thread. An input is a user's text, a `Command` or a state."""
    outcome = Outcome(graph, model)
    for given in inputs:
        given = {"messages": [("user", given)]} if isinstance(given, str) else given
        modes = ["values", "updates", "messages", "custom"]
        async for mode, data in graph.astream(given, THREAD, stream_mode=modes, context=context):
            if mode == "values":
                outcome.state = data
            elif mode == "updates":
                outcome.interrupts += [each.value for each in data.get("__interrupt__", ())]
            elif mode == "custom" and not type(data).__module__.startswith("vikinggraph."):
                outcome.custom.append(data)
            elif mode == "messages" and isinstance(data[0], ToolMessage):
                outcome.results.append(essentials(data[0]))
            elif mode == "messages" and isinstance(data[0], AIMessageChunk) and data[0].text:
                outcome.tokens.append(data[0].text)
    return outcome


async def run_both(replies, tools=(), inputs=("Go.",), *, context=None, theirs=None, ours=None, **shared):
    """Returns LangChain's outcome and ours.

    Both builders get `shared`, and `theirs` or `ours` adds the arguments of one alone.
    """
    model = ScriptedModel(replies=replies)
    graph = create_agent(model, list(tools), checkpointer=InMemorySaver(), **shared | (theirs or {}))
    expected = await play(graph, model, inputs, context)
    model = ScriptedModel(replies=replies)
    graph = build_graph(model, tools, InMemorySaver(), **{"builtin_tools": False} | shared | (ours or {}))
    return expected, await play(graph, model, inputs, context)


async def conforms(replies, tools=(), inputs=("Go.",), **arguments):
    """Checks that messages, interrupts and streams are the same on both sides, and returns our outcome."""
    expected, actual = await run_both(replies, tools, inputs, **arguments)
    assert actual.messages == expected.messages
    assert [*map(standard, actual.interrupts)] == expected.interrupts
    assert actual.state.get("structured_response") == expected.state.get("structured_response")
    assert actual.tokens == expected.tokens
    assert sorted(actual.results, key=repr) == sorted(expected.results, key=repr)
    assert actual.custom == expected.custom
    return actual


def resume(value):
    return Command(resume=value)
