"""`vikingbot reload` has the running gateway read its ov.conf again."""

import typer

from ....channels.terminal.text import note, one_line
from .shared import ConfigOption


def reload(config: ConfigOption = None) -> None:
    """Apply ov.conf to the running gateway. Exits with 1 if it is refused, and 3 if a setting needs a restart."""
    from ....config.data_folder import data_paths
    from ...server.reload_requests import ask_gateways

    outcomes = ask_gateways(data_paths(config))
    for outcome in outcomes:
        prefix = f"{outcome.gateway}: " if len(outcomes) > 1 else ""
        for line in outcome.lines():
            (note if outcome.failure else print)(one_line(prefix + line))
    if any(outcome.failure for outcome in outcomes):
        raise typer.Exit(1)
    if any(outcome.need_restart for outcome in outcomes):
        raise typer.Exit(3)
