"""One Chromium for a whole test file, which imports both fixtures. Each test gets its own page and gateway."""

import pytest
import pytest_asyncio

from .bot import Bot
from .browser import chromium, visiting_in
from .model_server import model_server

in_shared_loop = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module", name="browser")
async def browser_fixture():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module", name="site")
async def site_fixture(browser, tmp_path):
    async with model_server() as model, visiting_in(browser, Bot(tmp_path, model)) as site:
        yield site


async def small_targets(view):
    """Names the controls in a view that are too small for a finger."""
    return await view.locator("button, input").evaluate_all(
        "all => all.filter(each => Math.min(each.offsetWidth, each.offsetHeight) < 44).map(each => each.outerHTML)"
    )
