"""Assembles the watchers that every command has. The gateway adds its metrics."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from ...config.root import BotSettings
from ...core.errors import MissingExtra
from ...core.telemetry import Telemetry
from .destinations import Destination, destinations
from .turn_log import log_turn

if TYPE_CHECKING:
    from .traces import Traces

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_telemetry(bot: BotSettings) -> AsyncGenerator[Telemetry]:
    senders = [traces for each in destinations(bot) if (traces := await asyncio.to_thread(_traces_to, each))]
    try:
        yield Telemetry([log_turn, *(traces.watch for traces in senders)])
    finally:
        await asyncio.gather(*(asyncio.to_thread(traces.close) for traces in senders))


def _traces_to(destination: Destination) -> "Traces | None":
    try:
        from .traces import Traces
    except ImportError as error:
        missing = MissingExtra(f"Sending traces to {destination.setting}", "otel")
        if not destination.is_from_environment:
            raise missing from error
        log.warning("%s", missing)
        return None
    return Traces(destination)
