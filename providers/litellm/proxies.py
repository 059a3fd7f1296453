"""Makes LiteLLM follow our choice of proxy. Its own transport cannot speak SOCKS and proxies loopback addresses."""

from typing import Any

from ...core.system.proxies import any_proxy_is_set


def follow_proxy_variables(litellm: Any) -> None:
    """This loads certificates, so call it from a thread. With no proxy set, LiteLLM is left as it is."""
    if not any_proxy_is_set():
        return
    import httpx
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler, get_ssl_configuration

    from ...core.system.httpx_transports import BlockingProxyTransport, ProxyTransport

    tls: Any = get_ssl_configuration()
    litellm.sync_transport = BlockingProxyTransport(tls)
    litellm.client_session = httpx.Client(transport=litellm.sync_transport, follow_redirects=True)
    # LiteLLM has no such setting for async clients, but it makes the transport of each one with this method.
    AsyncHTTPHandler.create_async_transport = staticmethod(lambda *_, **__: ProxyTransport(tls=tls))  # pyright: ignore[reportAttributeAccessIssue]
