"""The long-running process: `bot.gateway`, `bot.heartbeat` and `bot.langfuse`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr

from .section import NO_SECRET, AnyCase, Port, Section


class GatewaySettings(Section):
    host: str = "127.0.0.1"
    port: Port = 18790
    token: SecretStr = NO_SECRET
    allowed_hosts: list[str] = []
    max_concurrent_turns: PositiveInt = 512
    max_waiting_messages: PositiveInt = 10_000
    drain_seconds: NonNegativeFloat = 25
    log_format: Annotated[Literal["text", "json"], AnyCase] = "text"
    otlp_endpoint: str = Field(default="", repr=False)
    otlp_headers: dict[str, SecretStr] = {}
    trace_content: bool = False
    database_url: SecretStr = NO_SECRET
    takeover_seconds: float = Field(default=10, ge=1, le=3600)


class HeartbeatSettings(Section):
    enabled: bool = True
    interval_seconds: PositiveFloat = 600


class LangfuseSettings(Section):
    enabled: bool = False
    base_url: str = "http://localhost:3000"
    public_key: str = ""
    secret_key: SecretStr = NO_SECRET
    trace_content: bool = True
