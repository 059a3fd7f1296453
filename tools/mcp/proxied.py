"""The SDK uses httpx2. This sends its requests through our httpx transport, so the same proxy rules apply."""

import ssl
from collections.abc import AsyncIterator, Generator
from contextlib import contextmanager

import httpx
import httpx2

from ...core.system.httpx_transports import ProxyTransport


class ProxiedTransport(httpx2.AsyncBaseTransport):
    """Creating one without `tls` loads certificates, so do it in a thread."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self._transport = ProxyTransport(tls=tls)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        sent = httpx.Request(
            request.method,
            str(request.url),
            headers=request.headers.raw,
            stream=httpx.ByteStream(await request.aread()),
            extensions=request.extensions,
        )
        with _same_errors():
            answer = await self._transport.handle_async_request(sent)
        return httpx2.Response(answer.status_code, headers=answer.headers.raw, stream=_Body(answer))

    async def aclose(self) -> None:
        await self._transport.aclose()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, answer: httpx.Response) -> None:
        assert isinstance(answer.stream, httpx.AsyncByteStream)
        self._stream = answer.stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _same_errors():
            async for chunk in self._stream:
                yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@contextmanager
def _same_errors() -> Generator[None]:
    """The two libraries have the same classes of error under the same names."""
    try:
        yield
    except httpx.TransportError as error:
        name = next(kind.__name__ for kind in type(error).__mro__ if hasattr(httpx2, kind.__name__))
        raise getattr(httpx2, name)(str(error)) from error
