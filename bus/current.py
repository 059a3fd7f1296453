"""Holds the dependencies that new turns get. Those that a reload has replaced are closed when their last turn ends."""

import asyncio
import logging
from collections.abc import Generator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, contextmanager
from contextvars import Context
from dataclasses import dataclass

from ..core.messages import Origin
from ..core.ports.workspace import Workspace
from .dependencies import TurnDependencies

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Version:
    value: TurnDependencies
    closing: AsyncExitStack
    users: int = 0


class CurrentDependencies:
    def __init__(self) -> None:
        self._versions: list[_Version] = []
        """The last one is current, and the others still have turns."""
        self._closing: set[asyncio.Task[None]] = set()

    @property
    def value(self) -> TurnDependencies:
        return self._versions[-1].value

    async def open(self, opening: AbstractAsyncContextManager[TurnDependencies]) -> None:
        closing = AsyncExitStack()
        version = _Version(await closing.enter_async_context(opening), closing)
        self._versions.append(version)
        self._close_unused()

    @contextmanager
    def held(self) -> Generator[TurnDependencies]:
        """Yields the current dependencies, which stay open until the block ends."""
        version = self._versions[-1]
        version.users += 1
        try:
            yield version.value
        finally:
            version.users -= 1
            self._close_unused()

    async def close(self) -> None:
        """Call this once no turn runs."""
        await asyncio.gather(*self._closing, *map(_close, self._versions))

    def _close_unused(self) -> None:
        for version in [each for each in self._versions[:-1] if not each.users]:
            self._versions.remove(version)
            self._closing.add(task := asyncio.create_task(_close(version), context=Context()))
            task.add_done_callback(self._closing.discard)


async def _close(version: _Version) -> None:
    try:
        await version.closing.aclose()
    except Exception:
        log.exception("A model or an MCP server could not be closed")


@dataclass(frozen=True, slots=True)
class CurrentWorkspaces:
    """Opens workspaces for a part that outlives reloads, under the permissions and agents of the moment."""

    current: CurrentDependencies

    async def open(self, origin: Origin) -> Workspace:
        return await self.current.value.agent.workspaces.open(origin)

    def keeping_open(self, origin: Origin) -> AbstractContextManager[None]:
        return self.current.value.agent.workspaces.keeping_open(origin)
