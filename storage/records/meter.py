"""Keeps model calls within `bot.agents.budget`. A day starts at this machine's midnight."""

from collections.abc import Callable
from datetime import datetime, time, timedelta

from ...config.agents import BudgetSettings
from ...core.errors import OverBudget
from ...core.messages import Origin
from ...core.usage import Charge
from .usage import Total, UsageLog

STATEMENT_DAYS = 30


class Meter:
    def __init__(self, usage: UsageLog, budget: BudgetSettings, clock: Callable[[], datetime] = datetime.now) -> None:
        self._usage, self._budget, self._clock = usage, budget, clock

    async def admit(self, origin: Origin, turn_id: str) -> None:
        budget, usage, today = self._budget, self._usage, self._clock().date()
        if (cap := budget.tokens_per_sender_per_day) and await usage.tokens_of_day(today, origin.payer) >= cap:
            raise OverBudget(f"You have reached your daily limit of {cap:,} tokens. {self._reset()}")
        if (cap := budget.tokens_per_day) and await usage.tokens_of_day(today) >= cap:
            raise OverBudget(f"I have reached my daily limit of {cap:,} tokens. {self._reset()}")
        if (cap := budget.tokens_per_turn) and await usage.tokens_of_turn(turn_id) >= cap:
            raise OverBudget(f"This turn has reached its limit of {cap:,} tokens. It resets with your next message.")

    async def record(self, charge: Charge) -> None:
        await self._usage.add(charge, self._clock())

    async def statement(self, origin: Origin) -> str:
        """Answers `/usage` with the sender's own figures, and nobody else's."""
        today, lines = self._clock().date(), []
        for title, days in (("Today", 1), (f"Last {STATEMENT_DAYS} days", STATEMENT_DAYS)):
            totals = await self._usage.totals("sender", today - timedelta(days - 1), origin.payer)
            total = next(iter(totals.values()), Total())
            tokens = f"{total.tokens:,} tokens ({total.cached_tokens:,} cached)"
            lines.append(f"{title}: {tokens} in {total.calls:,} model call(s), {total.cost_text}.")
        if cap := self._budget.tokens_per_sender_per_day:
            lines.append(f"Your daily limit is {cap:,} tokens. {self._reset()}")
        return "\n".join(lines)

    def _reset(self) -> str:
        midnight = datetime.combine(self._clock().date() + timedelta(1), time()).astimezone()
        return f"It resets at {midnight:%Y-%m-%d %H:%M %Z}."
