import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.bot import KEY
from support.model_server import calls, script
from vikinggraph.core.errors import ConfigError
from vikinggraph.tools.hooks import BUILT_IN


class Plain:
    """A hook as people wrote them for VikingBot, with no base class."""

    name = "plain"

    def __init__(self, act=lambda payload: None, is_sync=False):
        self.act, self.is_sync, self.calls = act, is_sync, []

    async def execute(self, context, **payload):
        self.calls.append((context, payload))
        return self.act(payload)


def fail(payload):
    raise RuntimeError("broken")


@pytest.fixture
def start_with(bot, monkeypatch):
    def start(table):
        monkeypatch.setitem(sys.modules, "my_hooks", SimpleNamespace(hooks=table))
        return bot.start(hooks=[BUILT_IN, "my_hooks.hooks"])

    return start


async def test_observers_watch_and_transformers_change_the_result_in_order(bot, start_with):
    watcher = Plain(lambda payload: {"result": "ignored"})
    adding = [Plain(lambda payload, mark=mark: payload | {"result": payload["result"] + mark}, True) for mark in "12"]
    await start_with({"tool.post_call": [adding[0], Plain(is_sync=True), adding[1], Plain(fail), watcher]})
    await bot.hear(script(calls("exec", command="printf x"), calls("no_such_tool")))

    assert bot.tool_results()[0] == "x12"
    ((context, payload),) = watcher.calls
    assert payload == {"tool_name": "exec", "params": {"command": "printf x"}, "result": "x"}
    assert (context.event_type, context.session_id, context.workspace_id) == ("tool.post_call", None, "shared")
    assert context.session_key.safe_name() == str(KEY)


async def test_a_broken_guard_fails_the_turn_and_the_call_does_not_run(bot, start_with):
    await start_with({"tool.pre_call": [Plain(fail)]})
    ended = await bot.hear(script(calls("exec", command="touch ran")))
    assert (ended.status, "hook plain" in ended.text, (bot.workspace / "ran").exists()) == ("failed", True, False)


async def test_compaction_shows_the_session_to_its_hooks(bot, start_with):
    await start_with({"message.compact": [hook := Plain()]})
    await bot.hear("kiwis")
    await bot.hear("/compact")
    ((_, payload),) = hook.calls
    assert (payload["session"].key, payload["session"].messages[0]["content"]) == (KEY, "kiwis")


async def test_the_example_denies_and_transforms(bot, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    await bot.start(hooks=["guard_hooks.hooks"])
    await bot.hear(
        script(calls("exec", command="touch ran # git push"), calls("exec", command="printf 4111111111111111"))
    )
    assert bot.tool_results()[0].startswith("Error: The call was denied: Pushing is left to people")
    assert (bot.tool_results()[1], (bot.workspace / "ran").exists()) == ("[card]", False)


@pytest.mark.parametrize(
    "table", [[], {"tool.precall": [Plain()]}, {"tool.pre_call": [Plain]}, {"tool.pre_call": Plain()}]
)
async def test_a_misshapen_hook_stops_the_start(start_with, table):
    with pytest.raises(ConfigError, match=r"my_hooks\.hooks"):
        await start_with(table)


async def test_a_missing_hook_stops_the_start(bot):
    with pytest.raises(ConfigError, match=r"no\.such\.hooks cannot be imported"):
        await bot.start(hooks=["no.such.hooks"])
