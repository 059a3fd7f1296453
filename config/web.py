"""The settings of the web tools: `bot.tools.web`."""

import ipaddress
import re

from pydantic import Field, PositiveInt, SecretStr, field_validator

from .section import NO_SECRET, Section


class SearchSettings(Section):
    api_key: SecretStr = NO_SECRET
    """The key for Brave Search, instead of `BRAVE_API_KEY`."""
    tavily_api_key: SecretStr = NO_SECRET
    """The key for Tavily, instead of `TAVILY_API_KEY`."""
    max_results: PositiveInt = 5
    """How many results a search returns unless the model asks for another number."""
    base_url: str = Field(default="", pattern=r"^(https?://\S+)?$", repr=False)
    """An address that replaces the chosen search service's own."""


class FetchSettings(Section):
    allow_private: list[str] = []
    """Private hosts, addresses and CIDR ranges that `web_fetch` may reach."""
    trust_proxy: bool = False
    """Whether the proxy is given host names to look up, instead of addresses that were checked here."""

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
    """The `web_search` tool."""
    fetch: FetchSettings = Field(default_factory=FetchSettings)
    """The `web_fetch` tool."""
