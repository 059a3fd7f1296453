"""The web page in a real Chromium, against a whole gateway in the test's process."""

import shutil
from contextlib import AsyncExitStack, asynccontextmanager

from playwright.async_api import async_playwright, expect

from vikinggraph.app.server.gateway import open_gateway
from vikinggraph.config.loading import load_config

from . import needs

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=20_000)


@asynccontextmanager
async def chromium():
    program = needs.installed("Chromium", shutil.which("chromium"), "debian")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=[*OFFLINE, "--disable-sync"]) as browser,
    ):
        yield browser


class Site:
    def __init__(self, bot, page):
        self.bot, self.page, self.port = bot, page, 0
        self.faults, self.requested = [], []
        self._stack = AsyncExitStack()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("request", lambda request: self.requested.append(request.url))

    async def open(self, **settings):
        self.bot.configure(**settings)
        await self.start_gateway()
        await self.page.goto(f"{self.url}/#chat/demo")
        return self.page

    async def start_gateway(self):
        gateway = open_gateway(load_config(self.bot.config_file), "127.0.0.1", self.port)
        self.agent, self.port = await self._stack.enter_async_context(gateway)
        self.url = f"http://127.0.0.1:{self.port}"

    async def stop_gateway(self):
        await self._stack.aclose()

    def play(self, *steps):
        """The model's next replies. A script in the message would be on the page before the answer is."""
        due = list(steps)
        self.bot.model.override = lambda body: due.pop(0) if due else None

    async def say(self, text):
        box = self.page.get_by_role("textbox", name="Message")
        await box.fill(text)
        await box.press("Enter")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def answers(self):
        return self.page.locator("#history .agent .prose")
