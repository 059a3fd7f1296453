import sys

import pytest

from support import mcp_sdk_server
from support.bot import until
from support.mcp_rig import offered, start, use


@pytest.fixture(params=["http", pytest.param("stdio", marks=pytest.mark.slow)])
async def settings(request, bot):
    if request.param == "stdio":
        yield {"command": sys.executable, "args": ["-I", mcp_sdk_server.__file__]}
        return
    async with mcp_sdk_server.serving() as url:
        yield {"url": url}
        await bot.close()


async def test_a_server_without_a_handshake_gives_tools_resources_and_changes(bot, settings):
    await start(bot, s=settings)
    assert await use(bot, "mcp_s_count") == "1 at 2026-07-28"
    assert await use(bot, "mcp_s_route", region="north") == "north"
    assert await use(bot, "mcp_s_refuse") == "Error: The MCP server 's' answered: Not today"
    assert (await use(bot, "mcp_s_list_resources")).splitlines() == [
        "orders://policy - policy. How returns work.",
        "Template orders://order/{number} - order.",
    ]
    assert (await use(bot, "mcp_s_read_resource", uri="orders://order/7")).endswith("\nOrder 7 has left.")
    assert (await use(bot, "mcp_s_read_resource", uri="orders://absent")).startswith("Error: ")
    await use(bot, "mcp_s_grow")
    await until(lambda: any("grown" in path.read_text() for path in (bot.data / "mcp").glob("*.json")))
    assert "mcp_s_grown" in await offered(bot)
    assert await use(bot, "mcp_s_count") == "2 at 2026-07-28"


async def test_a_server_without_ping_is_kept_after_a_slow_call(bot, caplog):
    async with mcp_sdk_server.serving() as url:
        await start(bot, s={"url": url, "tool_timeout": 2})
        await use(bot, "mcp_s_count")
        assert "did not answer" in await use(bot, "mcp_s_hang")
        assert await use(bot, "mcp_s_count") == "2 at 2026-07-28"
        assert "is not connected" not in caplog.text
        await bot.close()
