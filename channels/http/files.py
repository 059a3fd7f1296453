"""Serves the images and documents that messages refer to."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from ...core.messages import Attachment
from .api import RouteGroup
from .responses import File
from .wire import Refusal, Route

_PREFIX = "/bot/v1/files/"
_SHOWN_INLINE = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def links(attachments: Iterable[Attachment]) -> list[File]:
    return [
        File(
            name=each.name,
            media_type=each.media_type,
            url=each.location if each.is_remote else _PREFIX + quote(Path(each.location).name),
        )
        for each in attachments
    ]


class FileRoutes(RouteGroup):
    def routes(self) -> list[Route]:
        return [Route("GET", _PREFIX + "{name}", self.download)]

    async def download(self, request: web.Request) -> web.StreamResponse:
        """Download an attachment. Its name cannot be guessed, and is known only from its session."""
        await self._api.upstream.identify(request)
        if (path := await asyncio.to_thread(self._find, request.match_info["name"])) is None:
            raise Refusal(404, "No file has this name.")
        # The agent chose the content, so a browser must never run it as a page of ours.
        headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
        if path.suffix.lower() not in _SHOWN_INLINE:
            headers |= {"Content-Type": "application/octet-stream", "Content-Disposition": "attachment"}
        return web.FileResponse(path, headers=headers)

    def _find(self, name: str) -> Path | None:
        paths = self._api.config.paths
        try:
            candidates = (paths.images / name, paths.media / name) if Path(name).name == name else ()
            return next((path for path in candidates if path.is_file() and not path.is_symlink()), None)
        except OSError:  # The name is too long.
            return None
