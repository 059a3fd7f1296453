"""Times five tool rounds through `build_graph`, `create_agent` and `create_deep_agent`.

pip install langchain deepagents && python benchmarks/embedded.py [RUNS]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver

from vikinggraph.graph import build_graph

ROUNDS = 5
WARM_UP = 3
# Each row is our build, the peer that it is compared with, and the largest ratio that meets the target.
TARGETS = (
    ("build_graph, one tool", "create_agent", 1.0),
    ("build_graph", "create_agent", 1.0),
    ("build_graph", "create_deep_agent", 0.5),
)


class Model(BaseChatModel):
    """Calls the tool five times and then answers, without delay. It converts tools as a provider's model does."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        return self.bind(tools=[*map(convert_to_openai_tool, tools)], **options)

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        done = sum(isinstance(message, ToolMessage) for message in messages)
        calls = [{"name": "look_up", "args": {"number": done}, "id": f"call_{done}"}] if done < ROUNDS else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))])

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        return self._generate(messages)


@tool
async def look_up(number: int) -> str:
    """Look up an order."""
    return f"Order {number} has shipped."


async def turn(graph: Any, thread: str) -> tuple[float, float]:
    """Returns the CPU time and the wall time of one turn, in milliseconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    state = await graph.ainvoke({"messages": [("user", "Check five orders.")]}, {"configurable": {"thread_id": thread}})
    spent = 1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall)
    results = [message.text for message in state["messages"] if isinstance(message, ToolMessage)]
    assert results == [f"Order {number} has shipped." for number in range(ROUNDS)], results
    assert state["messages"][-1].text == "Done."
    return spent


async def main(runs: int, workspace: str) -> None:
    model, tools = Model(), [look_up]
    graphs = {
        "build_graph": build_graph(model, tools, InMemorySaver(), workspace=workspace),
        "build_graph, one tool": build_graph(model, tools, InMemorySaver(), workspace=workspace, builtin_tools=False),
        "create_agent": create_agent(model, tools, checkpointer=InMemorySaver()),
        "create_deep_agent": create_deep_agent(model, tools, checkpointer=InMemorySaver()),
    }
    samples = {name: [] for name in graphs}
    for run in range(WARM_UP + runs):
        first = run % len(graphs)
        for name in [*graphs][first:] + [*graphs][:first]:
            samples[name].append(await turn(graphs[name], str(run)))
    medians = {name: [*map(statistics.median, zip(*each[WARM_UP:], strict=True))] for name, each in samples.items()}
    print(", ".join(f"{name} {version(name)}" for name in ("langgraph", "langchain", "deepagents")), f"({runs} runs)")
    for name, (cpu, wall) in medians.items():
        print(f"{name:24} CPU {cpu:6.1f} ms   wall {wall:6.1f} ms")
    for ours, peer, target in TARGETS:
        cpu, wall = (mine / theirs for mine, theirs in zip(medians[ours], medians[peer], strict=True))
        verdict = "met" if max(cpu, wall) <= target else "missed"
        print(f"{ours} / {peer}: CPU {cpu:.2f}, wall {wall:.2f} (target {target}: {verdict})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 40, folder))
