"""`bot.tools.approval` and `bot.tools.permissions`."""

from pydantic import ConfigDict, PositiveFloat

from .section import Ids, Section


class ApprovalSettings(Section):
    model_config = ConfigDict(extra="forbid")  # a misspelt key must not switch a guard off

    ask: list[str] = []
    owners: Ids = []
    expire_seconds: PositiveFloat = 3600


class PermissionRule(Section):
    model_config = ConfigDict(extra="forbid")

    channel: str = "*"
    senders: Ids = ["*"]
    allow: list[str] = ["*"]
    deny: list[str] = []
