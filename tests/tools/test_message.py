from pathlib import Path

import pytest

from support.model_server import calls, says, script
from vikinggraph.core.events import Posted
from vikinggraph.tools.builtin import message
from vikinggraph.tools.registry import ToolRegistry


async def test_text_and_copies_of_files_reach_the_chat(bot):
    await bot.start()
    await bot.hear(
        script(
            calls("write_file", path="out/报告.csv", content="a,b"),
            calls("message", content="Here", files=["out/报告.csv"]),
            calls("write_file", path="out/报告.csv", content="changed"),
            says("done"),
        )
    )
    [post] = [event for event in bot.events if isinstance(event, Posted)]
    [file] = post.attachments
    assert (post.text, file.name, file.media_type) == ("Here", str(bot.workspace / "out/报告.csv"), "text/csv")
    assert Path(file.location).parent == bot.agent.config.paths.media
    assert Path(file.location).read_text() == "a,b"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"content": " "}, "nothing to send"),
        ({"content": "x" * 100_001}, "as a file"),
        ({"content": "x", "files": ["a", "missing"]}, "missing"),
        ({"content": "x", "files": ["../beside"]}, "outside"),
        ({"content": "x", "files": ["a", "b"]}, "add up"),
        ({"content": "x", "files": ["a"] * 11}, "at most 10"),
    ],
)
async def test_a_refused_message_sends_and_copies_nothing(context, tmp_path, monkeypatch, arguments, reason):
    monkeypatch.setattr(message, "MAX_FILES_BYTES", 5)
    for path in (tmp_path / "a", tmp_path / "b", tmp_path.parent / "beside"):
        path.write_text("123")
    result = await ToolRegistry([message.message_tool(tmp_path / "media")]).call("message", arguments, context)
    assert result.failed and reason in result.text
    assert result.post is None and not (tmp_path / "media").exists()
