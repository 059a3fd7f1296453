"""The chat model over a scripted engine. test_embedded_real.py runs the real one."""

import asyncio
import sys
import threading

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from vikinggraph.core.errors import MissingExtra
from vikinggraph.providers import embedded
from vikinggraph.providers.embedded import EmbeddedChatModel

TOOLS = [{"type": "function", "function": {"name": "write_file", "description": "Write.", "parameters": {}}}]
CALL = '{"name": "write_file", "arguments": {"path": "a"}}'


@pytest.fixture
def model_with(monkeypatch):
    def build(pieces):
        class Engine:
            def __init__(self, model_name):
                pass

            def encode(self, prompt):
                return [1, 2, 3]

            def generate(self, tokens, may_call, stopped):
                return pieces(stopped) if callable(pieces) else iter(pieces)

        monkeypatch.setattr(embedded, "Engine", Engine)
        return EmbeddedChatModel("scripted").bind_tools(TOOLS)

    return build


async def test_words_stream_and_usage_is_counted(model_with):
    model = model_with(["a ", "<", " b <tool"])
    assert [chunk.text async for chunk in model.astream("hi") if chunk.text] == ["a ", "< b ", "<tool"]
    assert (await model.ainvoke("hi")).usage_metadata == {"input_tokens": 3, "output_tokens": 3, "total_tokens": 6}
    assert model.invoke("hi").text == "a < b <tool"


@pytest.mark.parametrize(("body", "count"), [(f"[{CALL}, {CALL}]</tool_call>made up", 2), (CALL, 1)])
async def test_markup_becomes_calls_with_their_own_ids(model_with, body, count):
    model = model_with(f"On it.<tool_call>{body}")
    first, second = await model.ainvoke("go"), await model.ainvoke("go")
    assert first.text == "On it."
    assert [(call["name"], call["args"]) for call in first.tool_calls] == [("write_file", {"path": "a"})] * count
    assert len({call["id"] for call in first.tool_calls + second.tool_calls}) == 2 * count


@pytest.mark.parametrize("body", [CALL[:-3], "[1]", '{"name": "write_file", "arguments": 1}', "", "[" * 5000])
async def test_a_malformed_call_is_invalid_and_never_repaired(model_with, body):
    reply = await model_with(["<tool_call>", body]).ainvoke("go")
    assert (reply.text, reply.tool_calls, len(reply.invalid_tool_calls)) == ("", [], 1)


async def test_a_step_that_worked_is_not_repeated(model_with):
    called = AIMessage("", tool_calls=[{"name": "write_file", "args": {"path": "a"}, "id": "1"}])
    turn = [HumanMessage("go"), called, ToolMessage("ok", tool_call_id="1")]
    reply = await model_with(f"Done.<tool_call>{CALL}</tool_call>").ainvoke(turn)
    assert (reply.text, reply.tool_calls) == ("Done.", [])


async def test_cancelling_stops_a_generation_before_the_next_starts(model_with):
    started, log = threading.Event(), []

    def pieces(stopped):
        log.append("start")
        if not started.is_set():
            started.set()
            log.append("stopped" if stopped.wait(10) else "ran on")
        yield "hi"

    model = model_with(pieces)
    first = asyncio.create_task(model.ainvoke("one"))
    await asyncio.to_thread(started.wait)
    second = asyncio.create_task(model.ainvoke("two"))
    await asyncio.sleep(0.05)
    first.cancel()
    assert (await second).text == "hi"
    assert log == ["start", "stopped", "start"]


async def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtra, match="local"):
        await EmbeddedChatModel("any").ainvoke("hi")
