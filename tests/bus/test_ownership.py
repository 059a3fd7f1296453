"""Two agents on the same data, as a gateway and a terminal are: one of them at a time runs a session."""

import asyncio
import time

import pytest

from support.bot import KEY, Bot, until
from support.model_server import calls, says, script
from vikinggraph.core.requests import ChatMessage

ASK = {"approval": {"ask": ["exec"]}}
GATE = calls("exec", command="touch started; while [ ! -e go ]; do sleep 0.01; done")
APPEND = calls("write_file", path="ledger", content="x")


@pytest.fixture
async def other(bot, tmp_path, model, database_url):
    second = Bot(tmp_path, model, database_url)
    yield second
    await second.close()


async def approved_and_running(bot, other):
    await bot.start(tools=ASK)
    await other.start()
    await bot.hear(script(GATE, APPEND, says("done")))
    approval = await bot.send("/approve")
    await until((bot.workspace / "started").exists)
    return approval


@pytest.mark.parametrize("intruder", ["/approve", "/deny", "expiry"])
async def test_a_second_answer_waits_for_the_turn_that_the_first_resumed(bot, other, intruder):
    approval = await approved_and_running(bot, other)
    if intruder == "expiry":
        await other.bus.deny_expired(time.time() + 10**6)
    else:
        await other.send(intruder)
    await other.hear("hi", key=KEY.parse("cli__default__elsewhere"))
    (bot.workspace / "go").touch()
    assert (await approval.ended()).text == "done"
    await other.bus.queue.idle()
    steps = [body["messages"][-1]["role"] for body in bot.model.bodies if "SCRIPT" in str(body)]
    assert steps == ["user", "tool", "tool"]
    assert [text for _, text in bot.said()].count("done") == 1


async def test_a_stop_reaches_a_turn_in_another_process(bot, other):
    approval = await approved_and_running(bot, other)
    assert (await other.hear("/stop")).text == "Stopped."
    assert (await approval.ended()).status == "stopped"
    assert ((await other.hear(script(says("ok")))).text, (bot.workspace / "ledger").exists()) == ("ok", False)


@pytest.mark.parametrize("order", [("/approve", "/stop"), ("/stop", "/approve")])
async def test_an_approval_and_a_stop_that_arrive_together_stop_the_turn(bot, order):
    await bot.start(tools=ASK)
    await bot.hear(script(GATE, APPEND, says("done")))
    await asyncio.gather(*map(bot.hear, order))
    assert ((await bot.hear(script(says("ok")))).text, (bot.workspace / "ledger").exists()) == ("ok", False)


@pytest.mark.parametrize("paused", [False, True])
async def test_a_stop_that_was_stored_holds_after_a_restart(bot, paused):
    await bot.start(tools=ASK if paused else {})
    submission = await bot.send(script(GATE, APPEND, says("done")))
    await (submission.ended() if paused else until((bot.workspace / "started").exists))
    await bot.store.inbox.stop(KEY)  # The process dies before it acts on this.
    await bot.start()
    (bot.workspace / "go").touch()
    await bot.bus.queue.recover()
    if paused:
        assert (await bot.hear("/approve")).status == "stopped"
    assert ((await bot.hear(script(says("ok")))).text, (bot.workspace / "ledger").exists()) == ("ok", False)


async def test_a_turn_that_is_stopped_as_it_pauses_asks_nothing(bot, monkeypatch):
    await bot.start(tools=ASK)
    pause = bot.store.pause_turn

    async def stop_first(*arguments):
        await bot.bus.stop(KEY)
        return await pause(*arguments)

    monkeypatch.setattr(bot.store, "pause_turn", stop_first)
    assert (await bot.hear(script(GATE))).status == "stopped"
    assert await bot.store.approvals.of_session(KEY) == []


@pytest.mark.only_on("sqlite")
async def test_a_new_message_waits_for_a_turn_that_its_process_has_only_just_taken_over(bot):
    await bot.start()
    await bot.send(script(GATE))
    await until((bot.workspace / "started").exists)
    await bot.start()
    await bot.store.inbox.adopt()  # The queue has not been handed the result yet.
    entry = await bot.store.inbox.accept("new", ChatMessage(bot.origin(), "hello"), steers=False)
    assert await bot.store.inbox.begin(entry, counted=False) == "wait"


@pytest.mark.only_on("sqlite")
async def test_a_message_held_in_one_process_runs_when_another_ends_the_pause(bot, other):
    await bot.start(tools=ASK)
    await other.start()
    await bot.hear(script(calls("exec", command="true"), says("done")))
    held = await other.send("later", origin=bot.origin(sender_id="bob"), deliver=True)
    assert (await bot.hear("/approve")).text == "done"
    assert (await held.ended()).text == "ok"
