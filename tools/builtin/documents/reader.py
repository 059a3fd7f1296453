"""Has documents converted in a child process, and remembers the latest ones."""

import asyncio
import hashlib
import json
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from ....core.errors import ToolFailure
from ....core.ports.sandbox import Sandbox
from ..conversion import convert

SUFFIXES = frozenset({".pdf", ".docx", ".xlsx", ".xlsm", ".pptx", ".ipynb", ".png", ".jpg", ".jpeg", ".gif", ".webp"})
"""A file with another suffix is converted only once it has turned out not to be UTF-8 text."""
MAX_DOCUMENT_BYTES = 50 * 2**20
MAX_OPEN_DOCUMENTS = 4
CONVERSION_SECONDS = 60
CACHE_BYTES = 64 * 2**20
CACHE_DOCUMENTS = 100


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    page_starts: Sequence[int] = ()
    """These are the indexes in the text at which its pages, sheets or slides begin."""
    note: str = ""
    """This follows each part of the text that the model reads."""
    media_type: str | None = None
    """This is set for an image, which the text describes."""


class DocumentReader:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_OPEN_DOCUMENTS)
        self._cache: dict[tuple[bytes, bool], Document] = {}
        self._converting: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def opened(self, sandbox: Sandbox, path: str) -> AsyncGenerator[tuple[Document, bytes]]:
        """Yields the document and the file's bytes. Only a few files are in memory at once.

        The cache is keyed by content, so it is never stale and serves only those who can read the file.
        """
        async with self._slots:
            data = await sandbox.read(path, MAX_DOCUMENT_BYTES)
            digest = (await asyncio.to_thread(hashlib.sha256, data)).digest()
            key = (digest, is_notebook := path.lower().endswith(".ipynb"))
            async with self._converting.setdefault(digest, asyncio.Lock()):
                document = self._cache.pop(key, None) or await _converted(path, data, is_notebook)
                self._cache[key] = document
            while len(self._cache) > CACHE_DOCUMENTS or (len(self._cache) > 1 and self._size() > CACHE_BYTES):
                del self._cache[next(iter(self._cache))]
            yield document, data

    def _size(self) -> int:
        return sum(sys.getsizeof(document.text) for document in self._cache.values())


async def _converted(path: str, data: bytes, is_notebook: bool) -> Document:
    job = {"is_notebook": is_notebook}
    output = await convert(f"{__package__}.worker", job, data, f"file {path}", CONVERSION_SECONDS)
    answer = await asyncio.to_thread(json.loads, output)
    if "refusal" in answer:
        raise ToolFailure(f"{path} cannot be read. {answer['refusal']}")
    return Document(**answer)
