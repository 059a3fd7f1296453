"""Finds the model servers that already run on this machine, and asks them for their models."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
import orjson

USUAL_ADDRESSES: Mapping[str, str] = {
    "ollama": "http://127.0.0.1:11434",  # Its own API, which can set the window, lies outside /v1.
    "lmstudio": "http://127.0.0.1:1234/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
    "vllm": "http://127.0.0.1:8000/v1",
}
WAIT_SECONDS = 2
MAX_LIST_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class RunningServer:
    provider: str
    address: str
    models: tuple[str, ...]


async def running_servers() -> list[RunningServer]:
    found = await asyncio.gather(*(ask_server(provider, address) for provider, address in USUAL_ADDRESSES.items()))
    return [server for server in found if server]


async def ask_server(provider: str, address: str) -> RunningServer | None:
    """Return nothing unless the address answers with OpenAI's list of models, since other programs use these ports."""
    url = f"{address.rstrip('/').removesuffix('/v1')}/v1/models"
    timeout = aiohttp.ClientTimeout(total=WAIT_SECONDS)
    try:
        async with aiohttp.request("GET", url, timeout=timeout, allow_redirects=False) as response:
            body = bytearray()
            while data := await response.content.read(MAX_LIST_BYTES - len(body)):
                body += data
        # Ollama sends null when it has no model.
        names = [str(model["id"]) for model in orjson.loads(body)["data"] or []]
    except (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError):
        return None
    # Ollama and LM Studio list embedding models too, which cannot chat.
    return RunningServer(provider, address, tuple(name for name in names if name.isprintable() and "embed" not in name))
