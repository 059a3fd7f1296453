"""Opens the store for one piece of work, beside any running gateway."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ....config.root import Config
    from ....storage.store import Store

T = TypeVar("T")


def with_store(config: "Config", work: Callable[["Store"], Awaitable[T]]) -> T:
    import asyncio

    from ...bootstrap.storage import open_store

    async def run() -> T:
        async with open_store(config) as store:
            return await work(store)

    return asyncio.run(run())
