"""`bot.tools.web`."""

import ipaddress
import re

from pydantic import Field, PositiveInt, SecretStr, field_validator

from .section import NO_SECRET, Section


class SearchSettings(Section):
    api_key: SecretStr = NO_SECRET  # Brave's
    tavily_api_key: SecretStr = NO_SECRET
    max_results: PositiveInt = 5
    base_url: str = Field(default="", pattern=r"^(https?://\S+)?$", repr=False)


class FetchSettings(Section):
    allow_private: list[str] = []
    trust_proxy: bool = False

    @field_validator("allow_private")
    @classmethod
    def _hosts_or_ranges(cls, entries: list[str]) -> list[str]:
        cleaned = [entry.strip().lower() for entry in entries if entry.strip()]
        for entry in cleaned:
            if not re.fullmatch(r"[\w.-]+", entry):
                try:
                    ipaddress.ip_network(entry, strict=False)
                except ValueError:
                    raise ValueError(
                        "each entry is a host, an address or a CIDR range, with no scheme or port"
                    ) from None
        return cleaned


class WebSettings(Section):
    search: SearchSettings = Field(default_factory=SearchSettings)
    fetch: FetchSettings = Field(default_factory=FetchSettings)
