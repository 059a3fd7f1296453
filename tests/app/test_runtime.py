"""`vikinggraph.Runtime` runs the whole agent inside another program."""

import asyncio
import json
import logging
import runpy
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from langchain_core.tools import tool
from langgraph.types import interrupt

from support.bot import until
from support.model_server import calls, says, script
from support.platforms import open_platform
from vikinggraph import Runtime
from vikinggraph.core.errors import ConfigError

EXAMPLE = Path(__file__).parents[2] / "examples/own_tool.py"


@tool
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}."


async def test_ones_own_tool_obeys_approvals_and_streams_its_events(bot):
    bot.configure(tools={"approval": {"ask": ["refund"]}})
    async with Runtime.open(json.loads(bot.config_file.read_text()), tools=[refund]) as runtime:
        assert (await runtime.send(script(calls("refund", order=7), says("Done.")))).status == "paused"
        events = [event async for event in runtime.stream("/approve")]
    assert [event.text for event in events if event.type == "tool_result"] == ["Refunded 7."]
    assert (events[-1].type, events[-1].text) == ("turn_ended", "Done.")


async def test_a_tools_own_interrupts_are_questions_that_outlast_a_restart(bot):
    def book() -> str:
        return f"{interrupt('Which day?')} at {interrupt('What time?')}"

    bot.configure()
    said = []
    for text in (script(calls("book"), says("Booked.")), "Monday", "noon"):
        async with Runtime.open(bot.config_file, tools=[book]) as runtime:
            said.append((await runtime.send(text)).text)
    assert (said, bot.tool_results()) == (["Which day?", "What time?", "Booked."], ["Monday at noon"])


async def test_the_result_of_a_tool_that_returns_directly_is_the_answer(bot):
    bot.configure()
    async with Runtime.open(bot.config_file, tools=[refund.model_copy(update={"return_direct": True})]) as runtime:
        ended = await runtime.send(script(calls("refund", order=7)))
    assert (ended.status, ended.text, len(bot.model.seen)) == ("answered", "Refunded 7.", 1)


async def test_a_message_id_is_run_once_in_each_session(bot):
    bot.configure()
    async with Runtime.open(bot.config_file) as runtime:
        ended = [await runtime.send(script(says("Hi.")), session=name, message_id="1") for name in "aab"]
    assert [each.text for each in ended] == ["Hi.", "", "Hi."]


async def test_a_call_that_was_cut_off_is_not_run_again(bot):
    charged = []

    async def charge() -> str:
        charged.append(1)
        return await asyncio.Future()

    bot.configure()
    async with Runtime.open(bot.config_file, tools=[charge]) as runtime:
        sending = asyncio.create_task(runtime.send(script(calls("charge"), says("Unsure."))))
        await until(lambda: charged)
        sending.cancel()
    async with Runtime.open(bot.config_file, tools=[charge]) as runtime:
        await runtime.send(script(says("Next.")))
    assert charged == [1]
    assert "unknown" in bot.tool_results()[0]


async def test_the_file_can_route_to_an_agent_that_the_program_adds_with_its_own_tools(bot):
    bot.configure(agents={"routes": [{"senders": ["ann"], "agent": "billing"}]})
    billing = {"instructions": "You do billing.", "tools": [refund, "read_file"]}
    async with Runtime.open(bot.config_file, agents={"Billing": billing}) as runtime:
        await runtime.send("Hello.", sender="ann")
        await runtime.send("Hello.", agent="billing")
        await runtime.send("Hello.")
    *billed, main = [{each["function"]["name"] for each in body["tools"]} for body in bot.model.bodies]
    assert (billed, "refund" in main) == ([{"refund", "read_file"}] * 2, False)


async def test_a_misspelt_setting_of_an_agent_is_named(bot):
    bot.configure()
    with pytest.raises(ConfigError, match=r"agents\.billing\.prompt"):
        async with Runtime.open(bot.config_file, agents={"billing": {"prompt": ""}}):
            pass


async def test_the_example_answers_on_telegram_and_leaves_signals_and_logging_alone(bot, tmp_path, monkeypatch):
    def host_state():
        return [*map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)), logging.root.level, *logging.root.handlers]

    steps = [calls("order_status", number=17), says("It has shipped.")]
    bot.model.override = lambda body: steps.pop(0)
    monkeypatch.setenv("OPENVIKING_CONFIG_FILE", str(bot.config_file))
    before = host_state()
    async with open_platform("telegram", tmp_path) as telegram:
        bot.configure(channels=[telegram.settings], gateway={"port": 0})
        serving = asyncio.create_task(runpy.run_path(str(EXAMPLE))["main"]())
        try:
            await telegram.say("Where is order 17?")
            await until(lambda: "It has shipped." in telegram.texts or serving.done())
            assert host_state() == before
        finally:
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving
    assert bot.tool_results() == ["shipped"]
