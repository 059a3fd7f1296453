"""Records the state of each chat account, so that other processes can show it."""

import time
from dataclasses import dataclass

from ...config.channels import ChannelSettings
from ..backends.database import Connection, Database
from ..backends.presence import Presence


@dataclass(frozen=True, slots=True)
class ChannelState:
    state: str
    detail: str
    since: float


class ChannelStates:
    def __init__(self, database: Database, presence: Presence) -> None:
        self._database, self._presence = database, presence

    async def set(self, account: str, state: str, detail: str = "") -> None:
        def store(db: Connection) -> None:
            db.execute("DELETE FROM channel_states WHERE account = ?", (account,))
            row = (account, self._presence.name, state, detail, time.time())
            db.execute("INSERT INTO channel_states VALUES (?, ?, ?, ?, ?)", row)

        await self._database.write(store, about=account)

    async def live(self) -> dict[str, ChannelState]:
        """Returns the states by channel key, without those that a dead gateway reported."""

        def select(db: Connection) -> dict[str, ChannelState]:
            rows = db.execute("SELECT account, owner, state, detail, since FROM channel_states").fetchall()
            return {account: ChannelState(*state) for account, owner, *state in rows if self._presence.is_alive(owner)}

        return await self._database.read(select)


def unreported_state(entry: ChannelSettings) -> str:
    """Returns the state to show for an account on which no live gateway has reported."""
    if not entry.enabled:
        return "disabled"
    return "served over HTTP" if entry.type == "bot_api" else "not running"
