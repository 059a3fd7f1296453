"""The settings of who may use which tools: `bot.tools.approval` and `bot.tools.permissions`."""

from pydantic import ConfigDict, PositiveFloat

from .section import Ids, Section


class ApprovalSettings(Section):
    model_config = ConfigDict(extra="forbid")  # A misspelt key must not switch a guard off.

    ask: list[str] = []
    """The tools, by name or shell pattern, whose calls pause the turn until a person approves them."""
    owners: Ids = []
    """Who besides the asker may answer an approval question, each written as `<channel>:<sender id>`."""
    expire_seconds: PositiveFloat = 3600
    """How long a question waits for an answer before the call is denied."""


class PermissionRule(Section):
    model_config = ConfigDict(extra="forbid")

    channel: str = "*"
    """The channel that this rule applies to: a type, one account as `<type>__<channel id>`, or `*` for all."""
    senders: Ids = ["*"]
    """The senders that this rule applies to, written as in `allow_from`."""
    allow: list[str] = ["*"]
    """The tools that these senders may use."""
    deny: list[str] = []
    """The tools that these senders may not use, even if `allow` has them."""
