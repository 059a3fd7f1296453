"""`bot.tools`."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveFloat

from .policy import ApprovalSettings, PermissionRule
from .section import Section, folded
from .web import WebSettings

McpTransport = Literal["stdio", "sse", "streamableHttp"]
_TRANSPORTS = {folded(name): name for name in get_args(McpTransport)} | {"http": "streamableHttp"}


def _transport_named(name: Any) -> Any:
    return _TRANSPORTS.get(folded(name.strip()), name) if isinstance(name, str) else name


class CronSettings(Section):
    enabled: bool = True


class ExecSettings(Section):
    timeout: PositiveFloat = 60
    pass_env: list[str] = []


class McpServerSettings(Section):
    type: Annotated[McpTransport | None, BeforeValidator(_transport_named)] = None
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
