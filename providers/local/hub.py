"""Finds a model's file on the Hugging Face hub and reads its bytes.

The `huggingface_hub` package is not used, because it throws away a download that was interrupted.
"""

import os
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote

import httpx

from ...core.errors import ModelError
from .source import WHERE_TO_NAME, HubModel

DEFAULT_ENDPOINT = "https://huggingface.co"
SILENCE_SECONDS = 30
MAX_REDIRECTS = 5


@dataclass(frozen=True, slots=True)
class HubFile:
    repository: str
    name: str
    size: int
    sha256: str


class Hub:
    """Creating one loads certificates, so do it in a thread."""

    def __init__(self) -> None:
        token = os.environ.get("HF_TOKEN", "").strip()
        # httpx leaves the token out when a redirect leads to another host.
        headers = {"accept-encoding": "identity"} | ({"authorization": f"Bearer {token}"} if token else {})
        endpoint = os.environ.get("HF_ENDPOINT", "").strip() or DEFAULT_ENDPOINT
        self._client = httpx.AsyncClient(
            base_url=endpoint, headers=headers, timeout=SILENCE_SECONDS, max_redirects=MAX_REDIRECTS
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def find(self, model: HubModel) -> HubFile:
        name = model.file or await self._choose(model)
        response = await self._client.head(_address(model.repository, name))
        # A renamed repository redirects too, but only the redirect to the storage host describes the file.
        for _ in range(MAX_REDIRECTS):
            if response.next_request and "x-linked-size" not in response.headers:
                response = await self._client.send(response.next_request)
        _check(response, f"{model.repository}/{name}")
        headers = response.headers
        size = headers.get("x-linked-size") or headers.get("content-length", "")
        sha256 = (headers.get("x-linked-etag") or headers.get("etag", "")).removeprefix("W/").strip('"')
        if not (size.isdecimal() and len(sha256) == 64 and sha256.isalnum()):
            raise ModelError(f"The hub gives no size and checksum for {model.repository}/{name}. {WHERE_TO_NAME}")
        return HubFile(model.repository, name, int(size), sha256)

    async def read(self, file: HubFile, start: int) -> AsyncGenerator[bytes]:
        """Yield the file's bytes from `start` on."""
        address, headers = _address(file.repository, file.name), {"range": f"bytes={start}-"}
        async with self._client.stream("GET", address, headers=headers, follow_redirects=True) as response:
            _check(response, f"{file.repository}/{file.name}")
            # A mirror may ignore the range and send the whole file.
            position = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            async for data in response.aiter_bytes():
                yield data[max(start - position, 0) :]
                position += len(data)

    async def _choose(self, model: HubModel) -> str:
        response = await self._client.get(f"/api/models/{model.repository}", follow_redirects=True)
        _check(response, model.repository)
        try:
            files = [str(each["rfilename"]) for each in response.json()["siblings"]]
        except (ValueError, KeyError, TypeError):
            raise ModelError(f"The hub did not list the files of {model.repository}. Check HF_ENDPOINT.") from None
        if name := model.choose(files):
            return name
        raise ModelError(
            f"{model.repository} has no single {model.quantisation} file in the GGUF format, "
            f"which the embedded model needs. {WHERE_TO_NAME}"
        )


def _address(repository: str, name: str) -> str:
    return f"/{repository}/resolve/main/{quote(name)}"


def _check(response: httpx.Response, name: str) -> None:
    status = response.status_code
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        raise ModelError(
            f"The hub has no {name} that is open to you ({status}). {WHERE_TO_NAME} A private model needs HF_TOKEN."
        )
    if response.is_error:
        raise ModelError(f"The hub answered {status} for {name}. Try again later.")
