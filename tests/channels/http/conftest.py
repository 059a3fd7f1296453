import pytest

from support.api import serve_api


@pytest.fixture
async def api(bot):
    async with serve_api(await bot.start()) as api:
        yield api


@pytest.fixture
async def site(bot):
    from support.browser import visiting

    async with visiting(bot) as site:
        yield site
