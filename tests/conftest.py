import os

import pytest
from hypothesis import settings

from support.bot import Bot
from support.model_server import model_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's own configuration, keys or data."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("OPENVIKING_", "NANOBOT_", "VIKINGBOT_", "LANGSMITH_", "OTEL_")):
            monkeypatch.delenv(name)
    return home


@pytest.fixture
async def model():
    async with model_server() as server:
        yield server


@pytest.fixture
async def bot(tmp_path, model):
    """An agent that is not started yet: `await bot.start(...)`."""
    bot = Bot(tmp_path, model)
    yield bot
    await bot.close()
