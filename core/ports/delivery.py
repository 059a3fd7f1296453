"""A channel implements `Sender` to deliver the replies in the outbox."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from ..errors import VikingError
from ..messages import Outbound


class DeliveryFailed(VikingError):
    """The platform refused the message for good."""


class DeliveryDelayed(DeliveryFailed):
    """The platform may take the message later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True, slots=True)
class Progress:
    """Lets a reply of several parts go on, after a failure or a restart, from the first part not yet sent."""

    parts_sent: int
    record: Callable[[int], Awaitable[None]]


class Sender(Protocol):
    async def deliver(self, message: Outbound, progress: Progress) -> None:
        """Raises `DeliveryFailed` or `DeliveryDelayed`."""
        ...
