"""`vikingbot migrate`: between the data folder and the Postgres of `bot.gateway.database_url`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from .shared import ConfigOption, read_config


class Target(StrEnum):
    postgres = "postgres"
    sqlite = "sqlite"


def migrate(
    to: Annotated[Target, typer.Option(case_sensitive=False, help="Where the copy goes.")] = Target.postgres,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite data that only the target has.")] = False,
    config: ConfigOption = None,
) -> None:
    """Copy the data folder into Postgres, or back out. The source is left as it is."""
    import asyncio

    from ...bootstrap.migration import copy_store

    def show(name: str, done: int, total: int) -> None:
        if done == total or sys.stdout.isatty() or done % 1000 == 0:
            end = "\r" if done < total and sys.stdout.isatty() else "\n"
            print(f"{name}: {done:,} of {total:,}", end=end, flush=True)

    if copied := asyncio.run(copy_store(read_config(config), to is Target.postgres, replace, show)):
        print(f"Copied and verified: {', '.join(f'{count:,} {name}' for name, count in copied.counts.items())}.")
    else:
        print("Nothing to copy: the target has everything that the source has.")
