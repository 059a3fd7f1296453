"""`vikingbot pair`: who may talk on the chat platforms."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from ....channels.terminal.text import one_line
from ....core.errors import BadInput
from .reports import print_table
from .shared import ConfigOption, read_config, with_store

if TYPE_CHECKING:
    from ....storage.records.pairings import Pairing
    from ....storage.store import Store

pair = typer.Typer(help="Admit people on the chat platforms.", no_args_is_help=True)


@pair.command()
def approve(code: str, config: ConfigOption = None) -> None:
    """Admit the stranger who was given this code."""
    if not (pairing := with_store(read_config(config), lambda store: store.pairings.approve(code))):
        raise BadInput("Nobody is waiting with that code. It may have expired; a new message gets a new one.")
    print(f"Admitted {_described(pairing)}.")


@pair.command("list")
def list_pairings(config: ConfigOption = None) -> None:
    """Show who is waiting and who was admitted."""
    rows = [
        (
            each.origin.key.type,
            each.sender,
            each.origin.sender_name,
            f"waiting: {each.code}" if each.code else "admitted",
            f"{datetime.fromtimestamp(each.at):%Y-%m-%d %H:%M}",
        )
        for each in with_store(read_config(config), lambda store: store.pairings.all())
    ]
    print_table(("Channel", "Sender", "Name", "State", "Since"), rows)


@pair.command()
def revoke(
    sender: Annotated[str, typer.Argument(help="A sender's id as `pair list` shows it, or a code.")],
    channel: Annotated[str | None, typer.Option(help="Only on channels of this type.")] = None,
    config: ConfigOption = None,
) -> None:
    """Shut out someone who was admitted, or drop a request."""

    async def remove(store: "Store") -> list["Pairing"]:
        named = [each for each in await store.pairings.all() if each.sender == sender or each.code == sender.upper()]
        found = [each for each in named if channel in (None, each.origin.key.type)]
        for each in found:
            await store.pairings.revoke(each)
        return found

    if not (revoked := with_store(read_config(config), remove)):
        raise BadInput("No pairing has that sender or code. People in allow_from are removed in ov.conf.")
    for pairing in revoked:
        print(f"Revoked {_described(pairing)}.")


def _described(pairing: "Pairing") -> str:
    return one_line(f"{pairing.origin.sender_name} ({pairing.origin.key.type} sender {pairing.sender})")
