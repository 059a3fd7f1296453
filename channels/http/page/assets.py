"""Serves the page's own files. They hold no data, so they need no token."""

import asyncio
from functools import cache
from pathlib import Path

from aiohttp import web

from ..wire import Refusal, Route

_FOLDER = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def asset_routes() -> list[Route]:
    return [Route("GET", "/", asset), Route("GET", "/static/{name:.+}", asset)]


async def asset(request: web.Request) -> web.StreamResponse:
    """Get the web page, or one of its files."""
    if not (path := (await asyncio.to_thread(_assets)).get(request.match_info.get("name", "index.html"))):
        raise Refusal(404, "The page has no file of this name.")
    return web.FileResponse(path, headers=_HEADERS | {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})


@cache
def _assets() -> dict[str, Path]:
    return {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.suffix in _TYPES}
