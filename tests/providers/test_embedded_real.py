"""Needs the `local` extra, a 3.4 GB download and a few minutes, so it runs only when asked for."""

import os

import pytest
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from vikinggraph.core.errors import ModelError, ModelRequestTooLong
from vikinggraph.providers.embedded import EmbeddedChatModel

__test__ = bool(os.environ.get("TEST_EMBEDDED_MODEL"))
pytestmark = pytest.mark.timeout(1800)

SYSTEM = SystemMessage("You are VikingBot, a helpful assistant.")
TOOLS = [
    {"name": name, "description": description, "parameters": {"type": "object", "required": required}}
    for name, description, required in [
        ("read_file", "Read a text file.", ["path"]),
        ("write_file", "Create or overwrite a file.", ["path", "content"]),
        ("exec", "Run a shell command.", ["command"]),
    ]
]


@pytest.fixture(scope="module")
def small():
    model = EmbeddedChatModel("HuggingFaceTB/SmolLM2-1.7B-Instruct")
    model.invoke("Say hi.")  # Loaded before HOME is replaced, so that the download is kept.
    return model.bind_tools(TOOLS)


async def test_writes_a_file_then_answers_in_words(small):
    turn = [SYSTEM, HumanMessage("Write 'buy milk' to todo.txt")]
    reply = await small.ainvoke(turn)
    (call,) = reply.tool_calls
    assert (call["name"], call["args"]["path"]) == ("write_file", "todo.txt")
    assert "buy milk" in call["args"]["content"]
    answer = await small.ainvoke([*turn, reply, ToolMessage("Wrote todo.txt", tool_call_id=call["id"])])
    assert answer.text and not answer.tool_calls


async def test_a_greeting_calls_no_tool(small):
    reply = await small.ainvoke([SYSTEM, HumanMessage("hello")])
    assert reply.text and not reply.tool_calls


async def test_a_request_past_the_window_is_refused(small):
    with pytest.raises(ModelRequestTooLong):
        await small.ainvoke("word " * 9000)


async def test_a_model_that_cannot_be_loaded_is_one_line(small, tmp_path):
    with pytest.raises(ModelError, match=r"\ACould not download or load [^\n]+\Z"):
        await EmbeddedChatModel(str(tmp_path)).ainvoke("hi")
