"""`vikingbot doctor` tries each part of the set-up."""

import logging
import os
from typing import Annotated

import typer

from .shared import ConfigOption


def doctor(
    config: ConfigOption = None,
    timeout: Annotated[int, typer.Option(min=1, max=3600, help="The seconds that each check may take.")] = 60,
) -> None:
    """Try the configuration, models, channels, MCP servers, sandbox and memory, and say how to fix what fails."""
    import asyncio

    from ...doctor.reading import read
    from ...doctor.runner import run_checks

    logging.disable()  # Each failure gets one line instead, from which secrets are removed.
    with asyncio.Runner() as runner:
        findings = runner.run(run_checks(read(config), timeout))
        if any(finding.is_overdue for finding in findings):
            os._exit(1)  # An overdue check may have left a thread that an orderly exit would wait for.
    if any(finding.status == "FAIL" for finding in findings):
        raise typer.Exit(1)
