"""A stand-in for AIO Sandbox, written from the API models of the `agent-sandbox` SDK. It really runs commands."""

import asyncio
import uuid
from contextlib import asynccontextmanager

from aiohttp import web

from support.container import Container, form_of, serve


def _answer(**data):
    return web.json_response({"success": True, "message": "Operation successful", "data": data})


class AioServer:
    def __init__(self, container):
        self.container = container
        self.sessions = set()
        self.settings = {}

    async def exec(self, request):
        command = (await request.json())["command"]
        code, output = await self.container.run(command)
        self.sessions.add(session := uuid.uuid4().hex)
        return _answer(session_id=session, command=command, status="completed", output=output, exit_code=code)

    async def end_session(self, request):
        self.sessions.remove(request.match_info["id"])
        return _answer()

    async def upload(self, request):
        form = await form_of(request)
        path = form["path"].decode()
        size = await asyncio.to_thread(self.container.file(path).write_bytes, form["file"])
        return _answer(file_path=path, file_size=size, success=True)

    async def download(self, request):
        return web.FileResponse(self.container.file(request.query["path"]))


@asynccontextmanager
async def open_server(tmp_path):
    server = AioServer(await Container(tmp_path / "aio-container").start("/home/gem"))
    routes = [
        web.post("/v1/shell/exec", server.exec),
        web.delete("/v1/shell/sessions/{id}", server.end_session),
        web.post("/v1/file/upload", server.upload),
        web.get("/v1/file/download", server.download),
    ]
    try:
        async with serve(routes) as url:
            server.settings = {"backend": "aiosandbox", "backends": {"aiosandbox": {"base_url": url}}}
            yield server
    finally:
        await server.container.stop()


@asynccontextmanager
async def open_rig(tmp_path):
    async with open_server(tmp_path) as server:
        yield server.settings
