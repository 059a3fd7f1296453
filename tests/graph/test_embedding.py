import asyncio
import os
import sys
from pathlib import Path

import pytest
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from support.model_server import calls, says, script
from vikinggraph.graph import build_graph

THREAD = {"configurable": {"thread_id": "1"}}


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


def doubling_model():
    call = {"name": "double", "args": {"n": 21}, "id": "c1"}
    return FakeMessagesListChatModel(responses=[AIMessage("", tool_calls=[call]), AIMessage("It is 42.")])


async def test_any_model_tool_and_checkpointer_work_and_events_stream(tmp_path):
    graph = build_graph(doubling_model(), [double], InMemorySaver(), workspace=tmp_path)
    events = [event async for event in graph.astream({"messages": [("user", "21?")]}, THREAD, stream_mode="custom")]
    assert [event.text for event in events if event.type in ("tool_result", "turn_ended")] == ["42", "It is 42."]
    state = await graph.ainvoke({"messages": [("user", "again")]}, THREAD)
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "ai"] * 2


def asking_model():
    call = {"name": "ask_user", "args": {"question": "Which?", "choices": ["red", "blue"]}, "id": "c1"}
    return FakeMessagesListChatModel(responses=[AIMessage("", tool_calls=[call]), AIMessage("Done.")])


async def test_a_question_is_resumed_with_a_plain_value_if_the_program_allows_questions(tmp_path):
    graph = build_graph(asking_model(), [], InMemorySaver(), workspace=tmp_path, may_ask=True)
    paint = {"messages": ["Paint it."]}
    (question,) = (await graph.ainvoke(paint, THREAD))["__interrupt__"]
    assert (question.value["question"], question.value["choices"]) == ("Which?", ["red", "blue"])
    assert (await graph.ainvoke(Command(resume="green"), THREAD))["messages"][-2].text == "The user answered: green"
    state = await build_graph(asking_model(), [], InMemorySaver(), workspace=tmp_path).ainvoke(paint, THREAD)
    assert "'ask_user' is not available" in state["messages"][-2].text


def test_a_program_without_asyncio_can_invoke_it():
    state = build_graph(doubling_model(), [double]).invoke({"messages": [("user", "21?")]})
    assert [message.text for message in state["messages"][-2:]] == ["42", "It is 42."]


@pytest.mark.slow
async def test_the_example_runs(model, tmp_path):
    question = script(calls("order_status", order_id=17), calls("write_file", path="o.txt", content="x"), says("Sent."))
    environment = os.environ | {
        "OPENAI_API_KEY": "k",
        "OPENAI_BASE_URL": model.url,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    example = Path(__file__).parents[2] / "examples/embed.py"
    process = await asyncio.create_subprocess_exec(
        sys.executable, example, tmp_path, question, env=environment, stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0].decode().strip() == "Sent.\n-- The help desk"
    assert "Order 17 left" in model.seen[-1]
    assert (tmp_path / "o.txt").read_text() == "x"
