"""These tests know only `ov.conf` and what reaches a vendor. They import nothing from the providers package."""

import socket
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import pytest
from PIL import Image

from support.vendors.server import vendor_server
from vikinggraph.core.messages import Attachment


@pytest.fixture
def own_ports(monkeypatch):
    """The ports that the test may reach. LiteLLM has default addresses of its own, and to try one fails the test."""
    ports, strays = set(), []
    connect, resolve = socket.socket.connect, socket.getaddrinfo

    def check(host, port):
        if host != "127.0.0.1" or port not in (0, *ports):
            strays.append((host, port))
            raise ConnectionRefusedError(f"{host}:{port} is no server of this test.")

    def checked_connect(self, address):
        if self.family != socket.AF_UNIX:
            check(*address[:2])
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *to, **more: check(*to[:2]) or resolve(*to, **more))
    yield ports
    assert strays == []


@pytest.fixture
async def serve(own_ports):
    """Starts a vendor's stand-in. The name "responses" stands for OpenAI with a reasoning model."""
    async with AsyncExitStack() as stack:

        async def serve(provider, model=None, **options):
            if provider == "responses":
                provider, model = "openai", model or "gpt-5.6"
            vendor = await stack.enter_async_context(vendor_server(provider, model, **options))
            own_ports.add(urlsplit(vendor.url).port)
            return vendor

        yield serve


@pytest.fixture
def start(bot, serve):
    """Starts a vendor's stand-in, and the bot with that vendor and the given settings of `bot.agents`."""

    async def start(provider, model=None, agents=None, **options):
        vendor = await serve(provider, model, **options)
        api = {"api": "responses"} if provider == "responses" else {}
        await bot.start(agents=vendor.settings(**api, **agents or {}))
        return vendor

    return start


@pytest.fixture
def picture(tmp_path):
    def picture(size=(64, 48)):
        path = tmp_path / f"{size[0]}x{size[1]}.png"
        Image.effect_noise(size, 50).save(path)
        return Attachment(str(path), "image/png", path.name)

    return picture
