"""The edges of docs/limits.md. Figures are written out, so a changed constant fails a test."""

from uuid import uuid4

import pytest

from support.model_server import calls, says
from vikinggraph.core.session_key import SessionKey


@pytest.fixture
def play(bot):
    """Runs a turn, in a new session, in which the model takes these steps."""

    async def play(*steps):
        rest = iter(steps)
        bot.model.override = lambda body: next(rest, says("ok"))
        return await bot.hear("go", key=SessionKey("cli", "default", uuid4().hex))

    return play


@pytest.fixture
def use(bot, play):
    """Has the model call a tool. Gives the whole result, also where the prompt holds a shortened one."""

    async def use(tool, /, **arguments):
        await play(calls(tool, **arguments))
        shown = bot.tool_results()[-1]
        if path := shown.partition("characters left out. Full text: ")[2].partition(" ")[0]:
            return (bot.workspace / path).read_text()
        return shown

    return use
