"""Time from a message to the first model call, with the real OpenViking server 50 ms away.

recall.py NAME=EXECUTABLE...      (run it with the project's .venv, after scripts/rigs/openviking)
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import aiohttp
from aiohttp import web
from rig import Rig

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.model_server import serving
from support.openviking import OpenViking, openviking

DELAY_SECONDS = 0.05
TURNS = 12
MEMORIES = 6


def relay(
    http: aiohttp.ClientSession, target: Callable[[], str], before: Callable[[], Awaitable[None]]
) -> web.Application:
    async def forward(request: web.Request) -> web.Response:
        await before()
        headers = {
            name: value for name, value in request.headers.items() if name.lower().startswith(("x-", "content-t"))
        }
        url = aiohttp.client.URL(target() + request.raw_path, encoded=True)
        async with http.request(request.method, url, headers=headers, data=await request.read()) as reply:
            return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", forward)
    return app


async def measure(executable: str, server: OpenViking) -> float:
    arrivals: list[float] = []

    async def note_arrival() -> None:
        arrivals.append(time.perf_counter())

    async with (
        aiohttp.ClientSession() as http,
        serving(relay(http, lambda: server.url, lambda: asyncio.sleep(DELAY_SECONDS))) as far_server,
        serving(relay(http, lambda: rig.model_url, note_arrival)) as model,
        Rig(executable, {"ov_server": {"server_url": far_server}, "agents": {"api_base": f"{model}/v1"}}) as rig,
    ):
        await rig.start()
        waits = []
        for turn in range(TURNS):
            await asyncio.sleep(0.7)  # lets the last turn's sync end
            arrivals.clear()
            began = time.perf_counter()
            await rig.chat(f"s{turn}-{rig.port}", "which tea projects do I have?", user_id="alice")
            waits.append(arrivals[0] - began)
            if "tea project" not in str((await rig.model_requests())[-1]).replace("which tea project", ""):
                raise RuntimeError(f"{executable} recalled nothing")
    return 1000 * statistics.median(waits[2:])


def main(columns: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, openviking(Path(folder), "dev") as server:
        server.start()
        server.write("viking://~/peers/alice/memories/profile.md", "# alice")
        for number in range(MEMORIES):
            server.write(f"viking://~/peers/alice/memories/entities/project/{number}.md", f"tea project {number}")
        for name, _, executable in (column.partition("=") for column in columns):
            print(f"{name}: {asyncio.run(measure(executable, server)):.0f} ms to the first model call", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
