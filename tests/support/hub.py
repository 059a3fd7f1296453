"""A stand-in for the Hugging Face hub, which describes a large file and redirects to a storage host for its bytes."""

import asyncio
import hashlib
from contextlib import asynccontextmanager

from aiohttp import web

from support.model_server import serving


class Hub:
    def __init__(self):
        self.files = {}
        """Contents by "owner/repository/file"."""
        self.renamed = {}
        self.token = None
        self.claimed_size = None
        self.honours_ranges = True
        self.damages = False
        self.cuts = []
        """How many bytes each of the next downloads gets before its connection drops."""
        self.stalls = False
        """Whether a cut download stays open and silent."""
        self.downloads = []
        """The headers of each request for bytes."""

    def _repository(self, request):
        """The hub answers alike for a private repository and for one that does not exist."""
        name = "{owner}/{name}".format_map(request.match_info)
        if name in self.renamed:
            raise web.HTTPTemporaryRedirect(request.path.replace(name, self.renamed[name]))
        is_allowed = not self.token or request.headers.get("Authorization") == f"Bearer {self.token}"
        if not is_allowed or not any(path.startswith(f"{name}/") for path in self.files):
            raise web.HTTPUnauthorized(headers={"X-Error-Code": "RepoNotFound"})
        return name

    async def describe(self, request):
        name = self._repository(request)
        files = [path.removeprefix(f"{name}/") for path in self.files if path.startswith(f"{name}/")]
        return web.json_response({"id": name, "siblings": [{"rfilename": file} for file in files]})

    async def resolve(self, request):
        path = f"{self._repository(request)}/{request.match_info['file']}"
        if path not in self.files:
            raise web.HTTPNotFound(headers={"X-Error-Code": "EntryNotFound"})
        headers = {
            "X-Repo-Commit": "0" * 40,
            "X-Linked-Size": str(self.claimed_size or len(self.files[path])),
            "X-Linked-ETag": f'"{hashlib.sha256(self.files[path]).hexdigest()}"',
        }
        raise web.HTTPFound(f"{self.storage}/{path}", headers=headers)

    async def send(self, request):
        self.downloads.append(request.headers)
        content = self.files[request.match_info["path"]]
        content = content[::-1] if self.damages else content
        response, start = web.StreamResponse(), request.http_range.start
        if self.honours_ranges and start is not None:
            if start >= len(content):
                raise web.HTTPRequestRangeNotSatisfiable
            response.set_status(206)
            response.headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            content = content[start:]
        response.content_length = len(content)
        await response.prepare(request)
        if not self.cuts:
            await response.write(content)
            return response
        await response.write(content[: self.cuts.pop(0)])
        if self.stalls:
            await asyncio.Event().wait()
        request.transport.close()
        return response


@asynccontextmanager
async def hub_server():
    hub, site, storage = Hub(), web.Application(), web.Application()
    site.router.add_get("/api/models/{owner}/{name}", hub.describe)
    site.router.add_get("/{owner}/{name}/resolve/main/{file:.+}", hub.resolve)
    storage.router.add_get("/{path:.+}", hub.send)
    async with serving(site) as hub.url, serving(storage) as hub.storage:
        yield hub
