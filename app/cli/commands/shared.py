"""What several commands share: the option `--config`, and opening the configuration and the store."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from ....config.root import Config
    from ....storage.store import Store

T = TypeVar("T")
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        "-c",
        help="The ov.conf to use.",
        show_default="$OPENVIKING_CONFIG_FILE, else ~/.openviking/ov.conf",
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]


def read_config(flag: Path | None) -> "Config":
    """Loads ov.conf. Pydantic is imported only now, so that `--help` does not wait for it."""
    from ....config.loading import load_config

    return load_config(flag)


def with_store(config: "Config", work: Callable[["Store"], Awaitable[T]]) -> T:
    """Opens the store for one piece of work, beside any running gateway."""
    import asyncio

    from ...bootstrap.storage import open_store

    async def run() -> T:
        async with open_store(config) as store:
            return await work(store)

    return asyncio.run(run())
