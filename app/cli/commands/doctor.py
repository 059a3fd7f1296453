"""`vikingbot doctor`."""

from typing import Annotated

import typer

from .options import ConfigOption


def doctor(
    config: ConfigOption = None,
    timeout: Annotated[int, typer.Option(min=1, max=3600, help="The seconds that each check may take.")] = 60,
) -> None:
    """Try the configuration, models, channels, MCP servers, sandbox and memory, and say how to fix what fails."""
    import asyncio
    import logging
    import os

    from ...doctor.examination import examine
    from ...doctor.reading import read

    logging.disable()  # each failure gets one line, from which secrets are removed
    with asyncio.Runner() as runner:
        findings = runner.run(examine(read(config), timeout))
        if any(finding.is_overdue for finding in findings):
            os._exit(1)  # the check has cleaned up, but may have left a thread that an orderly exit would wait for
    if any(finding.verdict == "FAIL" for finding in findings):
        raise typer.Exit(1)
