"""`vikingbot gateway` runs the long-lived server."""

import gc
import logging
import signal
from contextlib import suppress
from typing import Annotated, Literal

import typer

from ...server.readiness import reporting_failure
from .shared import ConfigOption, read_config

log = logging.getLogger(__name__)
OPEN_FILES = 65_536


def gateway(
    port: Annotated[int | None, typer.Option("--port", "-p", min=0, max=65535, help="The port to listen on.")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    config: ConfigOption = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show debug logs.")] = False,
    log_format: Annotated[Literal["text", "json"] | None, typer.Option(help="The form of logs on stderr.")] = None,
) -> None:
    """Serve the HTTP API and the configured channels until stopped."""
    gc.disable()  # Imports make many objects and no garbage.
    signal.signal(signal.SIGHUP, lambda *_: None)  # An early request to reload must not end a gateway that is starting.
    with reporting_failure():
        from ..deferred_imports import import_langgraph

        import_langgraph()
        import asyncio

        from ...server.gateway import run_gateway
        from ...telemetry.logs import set_up_logging

        settings = read_config(config)
        defaults = settings.bot.gateway
        set_up_logging(settings.paths.log, verbose=verbose, as_json=(log_format or defaults.log_format) == "json")
        for notice in settings.notices:
            log.warning("%s", notice)
        _allow_many_sockets()
        asyncio.run(run_gateway(settings, host or defaults.host, defaults.port if port is None else port))


def _allow_many_sockets() -> None:
    """Raises the limit on open files: each running turn holds two sockets, and the usual limit is 256 or 1,024."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft < wanted:
        with suppress(ValueError):  # macOS reports no hard limit, but has one.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
