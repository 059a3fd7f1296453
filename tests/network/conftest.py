import logging
import os
import socket
import ssl

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from support.proxy_server import proxy_server


@pytest.fixture(autouse=True)
def no_other_way_out(monkeypatch, caplog):
    """Host names cannot be looked up, so a connection that avoids the proxy fails. No log may show its password."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", b"127.0.0.1", "localhost"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    caplog.set_level(logging.DEBUG)
    yield
    assert [record.name for record in caplog.get_records("call") if "hunter2" in caplog.handler.format(record)] == []


@pytest.fixture
async def proxy(no_other_way_out, monkeypatch):
    async with proxy_server() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url())
        yield proxy


@pytest.fixture
async def secure_site(tmp_path, monkeypatch):
    """Serves "hello" over TLS with a trusted certificate for api.test. Yields its port."""
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("api.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(
        "aiohttp.connector._SSL_CONTEXT_VERIFIED", ssl.create_default_context(cafile=tmp_path / "ca.pem")
    )

    async def hello(request):
        assert "Proxy-Authorization" not in request.headers
        return web.Response(text="hello")

    server = RawTestServer(hello, host="127.0.0.1")
    await server.start_server(ssl=tls)
    yield server.port
    await server.close()
