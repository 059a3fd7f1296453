"""What every group of routes works with."""

from dataclasses import dataclass

from ...bus.bus import Bus
from ...config.root import Config
from ...storage.store import Store
from .bot_channels import BotChannels
from .callers import Identify
from .session_names import SessionNames
from .upstream import Upstream


@dataclass(frozen=True, slots=True)
class Api:
    bus: Bus
    store: Store
    config: Config
    identify: Identify
    names: SessionNames
    channels: BotChannels
    version: str
    upstream: Upstream | None
