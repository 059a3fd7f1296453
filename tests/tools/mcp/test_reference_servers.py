import json

import pytest

from support.mcp_rig import everything, offered, reference, start, use
from support.model_server import calls, says, script
from support.studio import langgraph_dev


@pytest.mark.parametrize("transport", ["stdio", "sse", "streamableHttp"])
async def test_server_everything(bot, tmp_path, transport):
    async with everything(transport, tmp_path) as settings:
        await start(bot, all=settings)
        assert await use(bot, "mcp_all_echo", message="héllo") == "Echo: héllo"
        assert "5" in await use(bot, "mcp_all_get-sum", a=2, b=3)
        assert "Invalid arguments" in await use(bot, "mcp_all_get-sum", a="two", b=3)
        assert "[Resource" in await use(bot, "mcp_all_get-resource-links", count=2)
        uri = (await use(bot, "mcp_all_list_resources")).split()[0]
        assert (await use(bot, "mcp_all_read_resource", uri=uri)).startswith(f"[Resource {uri}]\n")
        await use(bot, "mcp_all_get-tiny-image")
        (image,) = (bot.data / "workspace/media").glob("mcp-*.png")
        assert image.read_bytes().startswith(b"\x89PNG")
        assert "data:image/png;base64," in json.dumps(bot.last_request)
        assert "mcp_all_echo" in await offered(bot)
        await bot.close()


async def test_server_filesystem(bot, tmp_path):
    (shared := tmp_path / "files").mkdir()
    await start(bot, fs=reference("filesystem", shared))
    await use(bot, "mcp_fs_write_file", path=str(shared / "a.txt"), content="kept")
    assert (shared / "a.txt").read_text() == "kept"
    assert await use(bot, "mcp_fs_read_text_file", path=str(shared / "a.txt")) == "kept"
    assert (await use(bot, "mcp_fs_read_text_file", path=str(shared / "missing"))).startswith("Error: ")


async def test_langgraph_dev_uses_servers_a_skill_and_a_file_tool_without_blocking(bot, tmp_path):
    steps = [
        calls("read_file", path="skills/summarize/SKILL.md"),
        calls("write_file", path="a.txt", content="from the file tool"),
        calls("mcp_fs_read_text_file", path=str(bot.workspace / "a.txt")),
        *(calls(f"mcp_{name}_echo", message=name) for name in ("stdio", "sse", "http")),
        calls("mcp_stdio_get-tiny-image"),
        says("Done."),
    ]
    async with everything("sse", tmp_path) as sse, everything("streamableHttp", tmp_path) as http:
        servers = {"fs": reference("filesystem", tmp_path), "stdio": reference("everything", "stdio")}
        servers |= {"sse": sse | {"enabled_tools": ["echo"]}, "http": http | {"enabled_tools": ["echo"]}}
        bot.configure(tools={"mcp_servers": servers})
        async with langgraph_dev(bot.config_file) as client:
            message = {"role": "user", "content": script(*steps)}
            thread = (await client.threads.create())["thread_id"]
            state = await client.runs.wait(thread, "agent", input={"messages": [message]})

    assert state["messages"][-1]["content"] == "Done."
    assert bot.tool_results()[2:6] == ["from the file tool", "Echo: stdio", "Echo: sse", "Echo: http"]
    assert not any(result.startswith("Error") for result in bot.tool_results())
    assert "Blocking" not in (tmp_path / "studio.log").read_text()
