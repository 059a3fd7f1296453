"""Records every model call and each day's totals. The totals are kept for longer, and make reports quick."""

import time
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Literal

from ...core.usage import Charge
from ..backends.database import Connection, Database

CALLS_KEPT_DAYS = 90
Grouping = Literal["day", "model", "sender", "purpose"]


@dataclass(frozen=True, slots=True)
class Total:
    calls: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    """They are also counted in `prompt_tokens`."""
    completion_tokens: int = 0
    tokens: int = 0
    cost: float = 0
    unpriced_calls: int = 0

    @property
    def cost_text(self) -> str:
        if self.calls and self.unpriced_calls == self.calls:
            return "price unknown"
        return f"{'over ' if self.unpriced_calls else ''}${self.cost:,.4f}"


_SUMMED = [each.name for each in fields(Total)]
_SUMS = ", ".join(f"CAST(sum({name}) AS {'DOUBLE PRECISION' if name == 'cost' else 'BIGINT'})" for name in _SUMMED)
_ADD_TO_DAY = (
    "INSERT INTO daily_usage VALUES (?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?) ON CONFLICT (day, sender, model, purpose)"
    " DO UPDATE SET " + ", ".join(f"{name} = daily_usage.{name} + excluded.{name}" for name in _SUMMED)
)
_ADD_TO_AGENT = (
    "INSERT INTO agent_usage VALUES (?, ?, ?, ?) ON CONFLICT (day, agent, sender)"
    " DO UPDATE SET tokens = agent_usage.tokens + excluded.tokens"
)
_ADD_CALL = (
    "INSERT INTO model_calls (at, session, turn, sender, model, purpose,"
    " prompt_tokens, cached_tokens, completion_tokens, tokens, cost) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


class UsageLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, charge: Charge, at: datetime, agent: str = "") -> None:
        usage, cost = charge.usage, charge.cost
        counts = (usage.prompt_tokens, usage.cache_read_input_tokens, usage.completion_tokens, usage.total_tokens)
        row = (charge.origin.payer, charge.model, charge.purpose, *counts)

        def add(db: Connection) -> None:
            db.execute(_ADD_CALL, (at.timestamp(), str(charge.origin.key), charge.turn_id, *row, cost))
            db.execute(_ADD_TO_DAY, (at.date().isoformat(), *row, cost or 0.0, int(cost is None)))
            if agent:
                db.execute(_ADD_TO_AGENT, (at.date().isoformat(), agent, charge.origin.payer, usage.total_tokens))

        await self._database.write(add)

    async def totals(self, by: Grouping, since: date, sender: str | None = None) -> dict[str, Total]:
        """Sums the usage by group. Days come in order, and other groups come with the largest first."""
        scope, values = ("AND sender = ?", (sender,)) if sender else ("", ())
        order = "day" if by == "day" else "sum(tokens) DESC"
        query = f"SELECT {by}, {_SUMS} FROM daily_usage WHERE day >= ? {scope} GROUP BY {by} ORDER BY {order}"
        rows = await self._database.read(lambda db: db.execute(query, (since.isoformat(), *values)).fetchall())
        return {name: Total(*sums) for name, *sums in rows}

    async def tokens_of_turn(self, turn_id: str) -> int:
        return await self._tokens("model_calls WHERE turn = ?", turn_id)

    async def tokens_of_day(self, day: date, sender: str | None = None, agent: str = "") -> int:
        source, values = ("agent_usage WHERE agent = ? AND", [agent]) if agent else ("daily_usage WHERE", [])
        if sender:
            return await self._tokens(f"{source} day = ? AND sender = ?", *values, day.isoformat(), sender)
        return await self._tokens(f"{source} day = ?", *values, day.isoformat())

    async def forget_old_calls(self) -> None:
        cutoff = time.time() - CALLS_KEPT_DAYS * 86400
        await self._database.write(lambda db: db.execute("DELETE FROM model_calls WHERE at < ?", (cutoff,)).rowcount)

    async def _tokens(self, source: str, *values: str) -> int:
        query = f"SELECT sum(tokens) FROM {source}"
        return int(await self._database.read(lambda db: db.execute(query, values).fetchone()[0]) or 0)
