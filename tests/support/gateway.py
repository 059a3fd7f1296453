"""The real `vikingbot gateway`, as a process."""

import asyncio
import re
from contextlib import asynccontextmanager

import aiohttp


class Gateway:
    def __init__(self, process, url, http):
        self.process, self.url, self.http = process, url, http

    async def request(self, method, path, **body):
        async with self.http.request(method, self.url + path, json=body or None) as response:
            return response.status, await response.json()

    async def chat(self, message, session="s", **fields):
        return await self.request("POST", "/bot/v1/chat", message=message, session_id=session, **fields)

    def chat_unawaited(self, message, session="s"):
        """For a request whose connection the test is about to cut."""
        return asyncio.gather(self.chat(message, session), return_exceptions=True)

    async def answers(self, session="s"):
        _, detail = await self.request("GET", f"/bot/v1/sessions/{session}")
        return [message["content"] for message in detail.get("messages", []) if message["role"] == "assistant"]

    async def kill(self):
        self.process.kill()
        await self.process.wait()


@asynccontextmanager
async def gateway(command):
    """`command` is a `support.command.Command`. The gateway's stderr goes to `gateway.log` in its folder."""
    with (command.folder / "gateway.log").open("ab") as log:
        async with command.started("gateway", "--port", "0", stderr=log) as process, aiohttp.ClientSession() as http:
            while line := (await process.stdout.readline()).decode():
                if address := re.search(r"Listening on (\S+)", line):
                    yield Gateway(process, address[1], http)
                    return
            raise AssertionError((command.folder / "gateway.log").read_text())
