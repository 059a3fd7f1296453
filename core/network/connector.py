"""Takes aiohttp's requests and WebSockets through a proxy."""

import asyncio
import importlib
import ssl
from collections.abc import Callable
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from aiohttp.tracing import Trace
from yarl import URL

from .proxies import Proxy, ProxyFailure, proxy_for


class ProxyUnusable(aiohttp.ClientConnectionError):
    """A `ProxyFailure` as one of aiohttp's own errors, which its callers already handle."""


class ProxyConnector(aiohttp.TCPConnector):
    """Chooses the proxy for each request, so a redirect or a download from another host gets its own choice."""

    def __init__(self, choose: Callable[[URL], Proxy | None] = proxy_for, **options: Any) -> None:
        super().__init__(**options)
        self._choose = choose
        self._options = options
        self._socks_connectors: dict[Proxy, aiohttp.TCPConnector] = {}

    async def connect(
        self, req: aiohttp.ClientRequest, traces: list[Trace], timeout: aiohttp.ClientTimeout
    ) -> Connection:
        try:
            proxy = self._choose(req.url)
            if proxy is None:
                return await super().connect(req, traces, timeout)
            through = self._through_socks if proxy.is_socks else self._through_http
            return await through(proxy, req, traces, timeout)
        except ProxyFailure as failure:
            raise ProxyUnusable(str(failure)) from None

    async def close(self, *, abort_ssl: bool = False) -> None:
        await super().close(abort_ssl=abort_ssl)
        for connector in list(self._socks_connectors.values()):
            await connector.close(abort_ssl=abort_ssl)

    async def _through_http(
        self, proxy: Proxy, req: aiohttp.ClientRequest, traces: list[Trace], timeout: aiohttp.ClientTimeout
    ) -> Connection:
        # The password travels as a header, because aiohttp's errors quote the proxy's URL.
        login = (
            {"Proxy-Authorization": aiohttp.encode_basic_auth(proxy.user, proxy.password or "")} if proxy.user else {}
        )
        req.update_proxy(proxy.address, None, login)
        if not req.is_ssl():  # Without TLS there is no tunnel, and the proxy reads the request itself.
            req.headers.update(login)
        try:
            return await super().connect(req, traces, timeout)
        except aiohttp.ClientHttpProxyError as refusal:
            raise proxy.failure(f"{refusal.status} {refusal.message}") from None
        except aiohttp.ClientProxyConnectionError as error:
            raise proxy.failure(error.os_error) from None

    async def _through_socks(
        self, proxy: Proxy, req: aiohttp.ClientRequest, traces: list[Trace], timeout: aiohttp.ClientTimeout
    ) -> Connection:
        if not self._socks_connectors:
            await asyncio.to_thread(importlib.import_module, "aiohttp_socks")
        import aiohttp_socks

        if proxy not in self._socks_connectors:
            self._socks_connectors[proxy] = aiohttp_socks.ProxyConnector(
                proxy.host, proxy.port, username=proxy.user, password=proxy.password, rdns=True, **self._options
            )
        try:
            return await self._socks_connectors[proxy].connect(req, traces, timeout)
        except ssl.CertificateError as error:
            raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from None
        except aiohttp_socks.ProxyTimeoutError:
            raise proxy.failure("it did not answer in time") from None
        except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError) as error:
            raise proxy.failure(error) from None


def client_session(**options: Any) -> aiohttp.ClientSession:
    """Returns an aiohttp session that follows the proxy variables."""
    return aiohttp.ClientSession(connector=ProxyConnector(), **options)
