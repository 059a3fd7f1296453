"""A server that keeps long-term memory, as the gateway and the commands see it."""

from typing import Protocol


class MemoryServer(Protocol):
    @property
    def gateway_mode(self) -> str:
        """Is the mode that a gateway in front of this server prints when it starts."""
        ...

    @property
    def max_drain_seconds(self) -> float:
        """Limits how long turns may go on in a stopping gateway, because a server that started it will kill it."""
        ...

    def check_exposure(self, host: str) -> None:
        """Raises `ConfigError` if a gateway in front of this server must not listen on this address."""

    async def probe(self) -> str:
        """Tries the server once, disconnects, and returns the words that follow "is up". Raises `VikingError`."""
        ...
