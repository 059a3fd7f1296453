"""Keeps model calls within `bot.agents.budget`. A day starts at this machine's midnight."""

from collections.abc import Callable
from copy import copy
from datetime import datetime, time, timedelta
from typing import Self

from ...config.budget import BudgetSettings
from ...core.errors import OverBudget
from ...core.messages import Origin
from ...core.usage import Charge
from .usage import Total, UsageLog

STATEMENT_DAYS = 30


class Meter:
    def __init__(self, usage: UsageLog, budget: BudgetSettings, clock: Callable[[], datetime] = datetime.now) -> None:
        self._usage, self._budget, self._clock = usage, budget, clock
        self._agent, self._agent_budget = "", None

    def of_agent(self, name: str, budget: BudgetSettings) -> Self:
        """Returns a meter that also keeps this named agent within its own budget."""
        meter = copy(self)
        meter._agent, meter._agent_budget = name, budget
        return meter

    async def admit(self, origin: Origin, turn_id: str) -> None:
        await self._check(self._budget, "", origin, turn_id)
        if self._agent_budget:
            await self._check(self._agent_budget, self._agent, origin, turn_id)

    async def _check(self, budget: BudgetSettings, agent: str, origin: Origin, turn_id: str) -> None:
        usage, today = self._usage, self._clock().date()
        if (cap := budget.tokens_per_sender_per_day) and await usage.tokens_of_day(today, origin.payer, agent) >= cap:
            raise OverBudget(f"You have reached your daily limit of {cap:,} tokens. {self._reset()}")
        if (cap := budget.tokens_per_day) and await usage.tokens_of_day(today, agent=agent) >= cap:
            raise OverBudget(f"I have reached my daily limit of {cap:,} tokens. {self._reset()}")
        if (cap := budget.tokens_per_turn) and await usage.tokens_of_turn(turn_id) >= cap:
            raise OverBudget(f"This turn has reached its limit of {cap:,} tokens. It resets with your next message.")

    async def record(self, charge: Charge) -> None:
        await self._usage.add(charge, self._clock(), self._agent)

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
