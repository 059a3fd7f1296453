"""A stand-in for AIO Sandbox, written from the API models of the `agent-sandbox` SDK. It really runs commands."""

import asyncio
import uuid
from contextlib import asynccontextmanager

from aiohttp import web

from support.container import Container, form_of, serve

EXEC_FIELDS = {
    "command": str,
    "async_mode": bool,
    "timeout": int | float,
    "hard_timeout": int | float,
    "no_change_timeout": int,
}


def _answer(**data):
    return web.json_response({"success": True, "message": "Operation successful", "data": data})


def _invalid(name):
    return web.json_response({"detail": [{"loc": [name], "msg": "Invalid", "type": "value_error"}]}, status=422)


class AioServer:
    def __init__(self, container):
        self.container = container
        self.sessions = set()
        self.settings = {}
        self.key = None
        self.status = "completed"
        self.stores_files = True

    @web.middleware
    async def guard(self, request, handler):
        given = request.headers.get("X-AIO-API-Key") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        return web.Response(status=401) if self.key and given != self.key else await handler(request)

    async def exec(self, request):
        body = await request.json()
        for name, value in ({"command": None} | body).items():
            if name in EXEC_FIELDS and not isinstance(value, EXEC_FIELDS[name]):
                return _invalid(name)
        command = body["command"]
        self.sessions.add(session := uuid.uuid4().hex)
        if self.status != "completed":
            return _answer(session_id=session, command=command, status=self.status, output=None, exit_code=None)
        code, output = await self.container.run(command)
        return _answer(session_id=session, command=command, status="completed", output=output, exit_code=code)

    async def end_session(self, request):
        self.sessions.remove(request.match_info["id"])
        return _answer()

    async def upload(self, request):
        fields, files = await form_of(request)
        if "file" not in files or "path" in files:
            return _invalid("file")
        path = fields["path"].decode()
        if not self.stores_files:
            return _answer(file_path=path, file_size=0, success=False)
        size = await asyncio.to_thread(self.container.file(path).write_bytes, files["file"])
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
        async with serve(routes, middlewares=[server.guard]) as url:
            server.settings = {"backend": "aiosandbox", "backends": {"aiosandbox": {"base_url": url}}}
            yield server
    finally:
        await server.container.stop()


@asynccontextmanager
async def open_rig(tmp_path):
    async with open_server(tmp_path) as server:
        yield server.settings
