"""Lets the agents of before and after a reload share the connections whose settings have not changed."""

from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class _Part:
    settings: object
    value: Any
    closing: AsyncExitStack
    users: int = 0


class SharedParts:
    def __init__(self) -> None:
        self._parts: list[_Part] = []

    @asynccontextmanager
    async def use(self, settings: object, opening: Callable[[], AbstractAsyncContextManager[T]]) -> AsyncGenerator[T]:
        """Yields the open part that has equal settings, or opens one. Its last user closes it."""
        part = next((each for each in self._parts if each.settings == settings), None)
        if part is None:
            closing = AsyncExitStack()
            part = _Part(settings, await closing.enter_async_context(opening()), closing)
            self._parts.append(part)
        part.users += 1
        try:
            yield part.value
        finally:
            part.users -= 1
            if not part.users:
                self._parts.remove(part)
                await part.closing.aclose()
