import json
import os

import pytest
from filelock import FileLock

from vikinggraph.storage.sessions import files


@pytest.fixture
async def add(bot, use):
    await bot.start()
    return lambda **fields: use("cron", **{"action": "add", "message": "m"} | fields)


async def test_a_job(add):
    hourly, minutes = {"every_seconds": 3600}, "1," * 245
    for edge, past, cause in [
        ({"every_seconds": 1}, {"every_seconds": 0}, "interval must be"),
        ({"every_seconds": 3660 * 86400}, {"every_seconds": 3660 * 86400 + 1}, "interval must be"),
        ({"at": "9000-12-31T23:59"}, {"at": "9001-01-01T00:00"}, "by the year 9000"),
        ({"cron_expr": f"{minutes}10 1 * * *"}, {"cron_expr": f"{minutes}10 10 * * *"}, "500 characters"),
        (hourly | {"message": "m" * 20_000}, hourly | {"message": "m" * 20_001}, "20,000"),
    ]:
        assert (await add(**edge)).startswith("Created job"), cause
        assert cause in await add(**past)
    assert f"'{'n' * 100}'" in await add(name="n" * 100, **hourly)
    assert f"'{'n' * 99}…'" in await add(name="n" * 101, **hourly)


async def test_jobs_in_all_and_their_file(bot, add):
    await add(every_seconds=3600)
    file = bot.data / "cron/jobs.json"
    (job,) = json.loads(file.read_text())["jobs"]
    file.write_text(json.dumps({"jobs": [job | {"id": str(number)} for number in range(4999)]}))
    assert (await add(every_seconds=3600)).startswith("Created job")
    assert "already 5,000 jobs" in await add(every_seconds=3600)
    os.truncate(file, 64 * 2**20 + 1)
    assert "larger than 64" in await add(every_seconds=3600)
    assert file.stat().st_size == 64 * 2**20 + 1


async def test_the_wait_for_the_files_lock(bot, add, shorten):
    shorten(files, "LOCK_SECONDS", 10)
    (bot.data / "cron").mkdir(exist_ok=True)
    with FileLock(bot.data / "cron/jobs.lock"):
        assert "cannot be used" in await add(every_seconds=3600)
    await add(every_seconds=3600)
    assert len(json.loads((bot.data / "cron/jobs.json").read_text())["jobs"]) == 1
