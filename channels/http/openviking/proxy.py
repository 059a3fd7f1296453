"""Passes `/api/v1` on to the OpenViking server, under the caller's own credentials."""

import asyncio

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from ....core.system.proxy_connector import client_session
from ..access import TOKEN_HEADER
from ..wire import Refusal, abort_connection

MAX_PROXY_SECONDS = 300.0
_HOP_BY_HOP = ("Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "TE", "Trailer")
_HOP_BY_HOP += ("Transfer-Encoding", "Upgrade")
# aiohttp has already met the `Expect` and undone the `Content-Encoding`.
_NOT_FORWARDED = ("Host", "Content-Length", "Content-Encoding", "Expect", TOKEN_HEADER, "X-Channel-Key")


async def proxy(request: web.Request, server_url: str) -> web.StreamResponse:
    response = web.StreamResponse()
    try:
        async with asyncio.timeout(MAX_PROXY_SECONDS):
            await _relay(request, server_url, response)
    except (aiohttp.ClientError, web.RequestPayloadError, ConnectionError, TimeoutError) as error:
        if not response.prepared:
            status = 504 if isinstance(error, TimeoutError) else 502
            raise Refusal(status, f"OpenViking gave no answer ({type(error).__name__}).") from error
        abort_connection(request)
    return response


async def _relay(request: web.Request, server_url: str, response: web.StreamResponse) -> None:
    # A session of its own shares no cookie between callers and takes no connection from recall.
    async with (
        client_session(auto_decompress=False, timeout=aiohttp.ClientTimeout()) as http,
        http.request(
            request.method,
            URL(server_url + request.rel_url.raw_path_qs, encoded=True),
            headers=_passed_on(request.headers, *_NOT_FORWARDED),
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
            data=request.content.iter_any() if request.body_exists else None,
            allow_redirects=False,
        ) as answer,
    ):
        response.set_status(answer.status)
        response.headers.extend(_passed_on(answer.headers))
        await response.prepare(request)
        async for chunk in answer.content.iter_any():
            await response.write(chunk)
        await response.write_eof()


def _passed_on(headers: MultiMapping[str], *without: str) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    for name in (*_HOP_BY_HOP, *without, *headers.get("Connection", "").split(",")):
        kept.popall(name.strip(), None)
    return kept
