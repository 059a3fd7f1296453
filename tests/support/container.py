"""What the stand-in sandbox services have for a container: a shell under bubblewrap, without a network."""

import asyncio
import shlex
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from . import needs


class Container:
    def __init__(self, folder: Path):
        self.folder = folder

    async def start(self, home):
        needs.bubblewrap()
        mounts = []
        for inside in ("/tmp", home):
            self.file(inside).mkdir(parents=True)
            mounts += ["--bind", self.file(inside), inside]
        for system in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"):
            mounts += ["--ro-bind-try", system, system]
        self.shell = await asyncio.create_subprocess_exec(
            *("bwrap", "--unshare-all", "--die-with-parent", *mounts, "--dev", "/dev", "--proc", "/proc", "sh"),
            env={"PATH": "/usr/bin:/bin", "HOME": home, "IMAGE_VARIABLE": "set"},
            stdin=asyncio.subprocess.PIPE,
        )
        return self

    def file(self, path):
        return self.folder / path.lstrip("/")

    async def run(self, command):
        name = f"/tmp/{uuid.uuid4().hex}"
        line = f"(sh -c {shlex.quote(command)} >{name}.out 2>&1; echo $? >{name}.new; mv {name}.new {name}) &\n"
        self.shell.stdin.write(line.encode())
        while not self.file(name).exists():
            if self.shell.returncode is not None:
                raise web.HTTPBadGateway
            await asyncio.sleep(0.005)
        return await asyncio.to_thread(lambda: (int(self.file(name).read_text()), self.file(f"{name}.out").read_text()))

    async def stop(self):
        if self.shell.returncode is None:
            self.shell.stdin.close()
            await self.shell.wait()


@asynccontextmanager
async def serve(routes, port=0, middlewares=()):
    app = web.Application(client_max_size=2**28, middlewares=middlewares)
    app.add_routes(routes)
    runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def form_of(request):
    """Returns the plain fields and the files, which servers tell apart by whether a part has a file name."""
    fields, files = {}, {}
    async for part in await request.multipart():
        (files if part.filename else fields)[part.name] = bytes(await part.read())
    return fields, files
