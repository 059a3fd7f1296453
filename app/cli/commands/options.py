"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        "-c",
        help="The ov.conf to use.",
        show_default="$OPENVIKING_CONFIG_FILE, else ~/.openviking/ov.conf",
    ),
]
