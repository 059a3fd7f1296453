"""Runs the scripted model inside the test's own event loop."""

import json
from contextlib import asynccontextmanager

from aiohttp import web

from .scripted_model import Model, embed


def script(*steps):
    return f"SCRIPT{json.dumps(steps)}END"


def says(text, **more):
    return {"say": text, **more}


def calls(tool, /, **arguments):
    return {"call": [[tool, arguments]]}


@asynccontextmanager
async def serving(app):
    """Serve an aiohttp application on a free loopback port and yield its address."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


class ModelServer(Model):
    url = ""

    @property
    def bodies(self):
        return [json.loads(raw) for raw in self.seen]


@asynccontextmanager
async def model_server(max_prompt_chars=10**9):
    model = ModelServer(max_prompt_chars)
    app = web.Application(client_max_size=2**28)
    app.router.add_post("/v1/chat/completions", model.complete)
    app.router.add_post("/v1/embeddings", embed)
    async with serving(app) as address:
        model.url = f"{address}/v1"
        yield model
