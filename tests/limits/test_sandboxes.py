"""Against stand-ins. The two remote backends share their limits, so one serves."""

import pytest

from support import aiosandbox_rig, docker_rig
from vikinggraph.sandboxes.remote import connection, mirror


@pytest.fixture
async def remote(bot, tmp_path):
    async with aiosandbox_rig.open_rig(tmp_path) as settings:
        await bot.start(sandbox=settings)
        yield
        await bot.close()


async def test_files_copied_and_an_answer(bot, remote, use, monkeypatch):
    assert "film" in await use("exec", command=f"truncate -s {50 * 2**20 + 1} film")
    assert not (bot.workspace / "film").exists()
    monkeypatch.setattr(mirror, "MAX_TOTAL_BYTES", 1)
    assert "note" in await use("exec", command="echo more > note")
    assert not (bot.workspace / "note").exists()
    with monkeypatch.context() as patch:
        patch.setattr(connection, "MAX_ANSWER_BYTES", 1)
        assert "over the limit of 1 bytes" in await use("list_dir", path=".")


async def test_a_command_in_docker(bot, use, tmp_path):
    async with docker_rig.open_rig(tmp_path) as settings:
        await bot.start(sandbox=settings)
        assert await use("exec", command="printf ran".ljust(128_000)) == "ran"
        assert "over 128000 bytes" in await use("exec", command="printf ran".ljust(128_001))
        await bot.close()
