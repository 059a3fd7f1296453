"""Opens a TCP connection through a SOCKS5 proxy, or through an HTTP proxy with CONNECT."""

import asyncio
import importlib
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .proxies import Proxy

TUNNEL_SECONDS = 30


async def open_tunnel(proxy: Proxy, host: str, port: int) -> socket.socket:
    """The proxy looks up `host`. Raises `ProxyFailure`."""
    library = await asyncio.to_thread(importlib.import_module, "python_socks.async_.asyncio")
    with _typed_failures(proxy):
        return await library.Proxy(**_settings(proxy)).connect(host, port, TUNNEL_SECONDS)


def open_blocking_tunnel(proxy: Proxy, host: str, port: int) -> socket.socket:
    """Does what `open_tunnel` does, for a client that runs in a thread."""
    from python_socks import sync

    with _typed_failures(proxy):
        return sync.Proxy(**_settings(proxy)).connect(host, port, TUNNEL_SECONDS)


def _settings(proxy: Proxy) -> dict[str, Any]:
    from python_socks import ProxyType

    if proxy.scheme == "https":
        raise proxy.failure("this kind of connection needs an http:// or socks5:// proxy")
    return {
        "proxy_type": ProxyType.SOCKS5 if proxy.is_socks else ProxyType.HTTP,
        "host": proxy.host,
        "port": proxy.port,
        "username": proxy.user,
        "password": proxy.password,
        "rdns": True,
    }


@contextmanager
def _typed_failures(proxy: Proxy) -> Iterator[None]:
    from python_socks import ProxyError

    try:
        yield
    except (ProxyError, OSError) as error:
        raise proxy.failure(error) from None
    except ValueError:  # Its text may quote the password.
        raise proxy.failure("the user name, password or host name cannot be sent to it") from None
