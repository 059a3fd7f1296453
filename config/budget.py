"""The caps on tokens, for all agents together or for a named one."""

from pydantic import ConfigDict, PositiveInt

from .section import Section


class BudgetSettings(Section):
    model_config = ConfigDict(extra="forbid")  # A misspelt key must not switch a cap off.

    tokens_per_turn: PositiveInt | None = None
    """The most tokens that one turn may use, together with the subagents that it waits for."""
    tokens_per_sender_per_day: PositiveInt | None = None
    """The most tokens that one sender may use in a day."""
    tokens_per_day: PositiveInt | None = None
    """The most tokens that all senders together may use in a day."""
