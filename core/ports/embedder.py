"""Search by meaning gets its vectors through this protocol."""

from collections.abc import Sequence
from typing import Protocol


class Embedder(Protocol):
    name: str
    """Vectors can be compared only if they were made under the same name."""

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """Returns a vector for each text. Raises `MemoryUnavailable`."""
        ...
