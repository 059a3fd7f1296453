"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ....config.root import Config

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        "-c",
        help="The ov.conf to use.",
        show_default="$OPENVIKING_CONFIG_FILE, else ~/.openviking/ov.conf",
    ),
]


def read_config(flag: Path | None) -> "Config":
    """Loads ov.conf. Pydantic is imported only now, so that `--help` does not wait for it."""
    from ....config.loading import load_config

    return load_config(flag)
