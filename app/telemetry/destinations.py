"""Finds where the settings send traces. By default they are sent nowhere."""

import logging
import os
from base64 import b64encode
from dataclasses import dataclass, field

from yarl import URL

from ...config.gateway import GatewaySettings, LangfuseSettings
from ...config.root import BotSettings
from ...core.errors import ConfigError

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Destination:
    setting: str
    """It names the setting or the variable that asked for this destination."""
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    with_content: bool

    def __post_init__(self) -> None:
        if not _is_http(self.url):
            raise ConfigError(f"{self.setting} must be an http:// or https:// address.")
        if not all(text.isascii() and text.isprintable() for header in self.headers.items() for text in header):
            raise ConfigError("bot.gateway.otlp_headers may hold only printable ASCII.")

    @property
    def is_langfuse(self) -> bool:
        return self.setting.startswith("bot.langfuse")

    @property
    def is_from_environment(self) -> bool:
        return self.setting.startswith("OTEL_")


def destinations(bot: BotSettings) -> list[Destination]:
    return [each for each in (_collector(bot.gateway), _langfuse(bot.langfuse)) if each]


def _collector(settings: GatewaySettings) -> Destination | None:
    headers = {name: value.get_secret_value().strip() for name, value in settings.otlp_headers.items()}
    if settings.otlp_endpoint:
        url = _traces_url(settings.otlp_endpoint)
        return Destination("bot.gateway.otlp_endpoint", url, headers, settings.trace_content)
    if url := os.environ.get(variable := "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        pass  # The standard says to use this address as it is.
    elif base := os.environ.get(variable := "OTEL_EXPORTER_OTLP_ENDPOINT"):
        url = _traces_url(base)
    if not url or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    # The variables may be meant for other programs on the machine, so they never keep us from starting.
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    if protocol == "grpc" or not _is_http(url):
        log.warning("%s is ignored: traces are sent only by OTLP over HTTP, usually to port 4318.", variable)
        return None
    return Destination(variable, url, headers, settings.trace_content)


def _langfuse(settings: LangfuseSettings) -> Destination | None:
    if not settings.enabled:
        return None
    public, secret = settings.public_key.strip(), settings.secret_key.get_secret_value().strip()
    if not (public and secret):
        raise ConfigError("bot.langfuse is enabled, so it needs the public_key and secret_key of a Langfuse project.")
    headers = {
        "Authorization": "Basic " + b64encode(f"{public}:{secret}".encode()).decode(),
        "x-langfuse-ingestion-version": "4",  # Without it, Langfuse shows a trace about ten minutes late.
    }
    url = f"{settings.base_url.rstrip('/')}/api/public/otel/v1/traces"
    return Destination("bot.langfuse.base_url", url, headers, settings.trace_content)


def _traces_url(base: str) -> str:
    return base.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"


def _is_http(url: str) -> bool:
    try:
        return URL(url).scheme in ("http", "https") and bool(URL(url).host)
    except ValueError:
        return False
