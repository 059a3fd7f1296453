import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from support.bot import until
from support.command import Command
from support.gateway import gateway
from support.model_server import calls, says, script


@pytest.fixture
def command(tmp_path, model):
    return Command(tmp_path, model.url)


async def test_a_jobs_life(command):
    added = await command.run("cron", "add", "-n", "tea", "-m", script(says("Tea time.")), "--at", "2999-01-01T09:00")
    job = re.search(r"\((\w{8})\)", added.stdout)[1]
    assert (await command.run("cron", "run", job)).stdout == "Tea time.\n"
    assert "disabled, last run ok" in (await command.run("cron", "list", "--all")).stdout
    assert (await command.run("cron", "run", job)).code == 1
    await command.run("cron", "enable", job)
    assert "2999-01-01 09:00" in (await command.run("cron", "list")).stdout
    assert "Removed" in (await command.run("cron", "remove", job)).stdout
    unknown = await command.run("cron", "remove", job)
    assert unknown.code == 0 and "not found" in unknown.stdout
    refused = await command.run("cron", "add", "-n", "n", "-m", "m", "-c", "@daily", "--tz", "Mars")
    assert refused.code == 1 and refused.stderr.startswith("Error: 'Mars' is not a time zone")


async def test_a_reminder_fires_once_in_its_chat_after_the_gateway_was_killed(command, model):
    jobs = command.data / "bot/cron/jobs.json"
    async with gateway(command) as first:
        await first.chat(script(calls("cron", action="add", message="stretch", at="2999-01-01"), says("Set.")))
        assert "next at" in (await command.run("status")).stdout
        await first.kill()
    assert "after a gateway starts" in (await command.run("status")).stdout
    # Its time passes while nothing runs.
    document, missed = json.loads(jobs.read_text()), int((datetime.now(UTC) - timedelta(hours=1)).timestamp() * 1000)
    document["jobs"][0]["schedule"]["atMs"] = document["jobs"][0]["state"]["nextRunAtMs"] = missed
    jobs.write_text(json.dumps(document))
    async with gateway(command) as second:

        async def reminded():
            return await second.answers() == ["Set.", "ok"]

        await until(reminded)
        await until(lambda: json.loads(jobs.read_text())["jobs"] == [])
        await command.run("cron", "add", "-n", "live", "-m", "added meanwhile", "-e", "1")
        await until(lambda: "added meanwhile" in json.dumps(model.bodies))
        assert await reminded()


async def test_heartbeat_on_and_off_and_status(command):
    transcript = command.data / "bot/sessions/cli__default__mine.jsonl"
    skill = command.data / "bot/workspace/shared/skills/bad/SKILL.md"
    jobs = command.data / "bot/cron/jobs.json"
    for path, text in {transcript: "", skill: "---\nmetadata: [1]\n---\n", jobs: '{"jobs": [1]}'}.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    for word, skip in (("on", False), ("off", True)):
        assert (await command.run("heartbeat", word, "mine")).code == 0
        (file,) = transcript.parent.glob("*.jsonl")
        assert json.loads(file.read_text())["metadata"] == {"skip_heartbeat": skip}
    shown = (await command.run("status")).stdout
    assert "Heartbeat: on, every 600 s" in shown and "1 damaged" in shown and "shared/skills/bad/SKILL.md" in shown
