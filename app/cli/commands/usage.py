"""`vikingbot usage` shows what model calls have used and cost."""

import json
from dataclasses import asdict
from datetime import date, timedelta
from enum import StrEnum
from typing import Annotated

import typer

from ....channels.terminal.text import one_line
from .shared import ConfigOption, read_config, with_store

COLUMNS = ("calls", "prompt", "cached", "completion", "tokens", "cost")


class By(StrEnum):
    day = "day"
    model = "model"
    sender = "sender"
    purpose = "purpose"


def usage(
    days: Annotated[int, typer.Option(min=1, max=36_500, help="How many days back, today included.")] = 30,
    by: Annotated[list[By] | None, typer.Option(case_sensitive=False, help="Only this table. Repeatable.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Show the tokens and cost of model calls."""
    from ....storage.records.usage import Total
    from ....storage.store import Store

    async def read(store: Store) -> dict[str, dict[str, Total]]:
        since = date.today() - timedelta(days - 1)
        return {each.value: await store.usage.totals(each.value, since) for each in by or By}

    tables = with_store(read_config(config), read)
    if as_json:
        print(json.dumps(tables, default=asdict, indent=2))
        return
    if not any(tables.values()):
        print(f"No model call in the last {days} day(s).")
        return
    width = max(len(name) for title, totals in tables.items() for name in (title, *totals))
    for title, totals in tables.items():
        print(f"{title.upper():<{width}}", *(f"{column.upper():>13}" for column in COLUMNS))
        for name, total in totals.items():
            counts = (total.calls, total.prompt_tokens, total.cached_tokens, total.completion_tokens, total.tokens)
            print(f"{one_line(name):<{width}}", *(f"{count:>13,}" for count in counts), f"{total.cost_text:>13}")
        print()
