"""`bot.tools`."""

from typing import Literal

from pydantic import Field, PositiveFloat

from .policy import ApprovalSettings, PermissionRule
from .section import Section
from .web import WebSettings

McpTransport = Literal["stdio", "sse", "streamableHttp"]


class CronSettings(Section):
    enabled: bool = True


class ExecSettings(Section):
    timeout: PositiveFloat = 60
    pass_env: list[str] = []


class McpServerSettings(Section):
    type: McpTransport | None = None
    command: str = ""
    args: list[str] = Field(default=[], repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    url: str = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    tool_timeout: PositiveFloat = 30
    enabled_tools: list[str] = ["*"]

    @property
    def transport(self) -> McpTransport:
        if self.type:
            return self.type
        if self.command:
            return "stdio"
        return "sse" if self.url.partition("?")[0].rstrip("/").endswith("/sse") else "streamableHttp"


class ToolSettings(Section):
    cron: CronSettings = Field(default_factory=CronSettings)
    exec: ExecSettings = Field(default_factory=ExecSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    approval: ApprovalSettings = Field(default_factory=ApprovalSettings)
    permissions: list[PermissionRule] = []
    mcp_servers: dict[str, McpServerSettings] = {}
