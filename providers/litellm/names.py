"""Finds the name by which LiteLLM knows a credential's model."""

import re

from ...config.model_plan import Credential
from ..profiles.lookup import vendor_named
from ..profiles.table import PROFILES

_EXPLICIT = re.compile(
    r"openai|ollama(_chat)?|azure(_ai|_text)?|bedrock|vertex_ai|github_copilot|sagemaker(_chat|_nova)?"
)
"""These prefixes name a route even under another `provider`."""


def names_other_route(model: str) -> bool:
    return "/" in model and bool(_EXPLICIT.fullmatch(model.partition("/")[0]))


def litellm_name(credential: Credential, routes: frozenset[str]) -> str:
    """`routes` are the prefixes that LiteLLM knows."""
    model, vendor = credential.model, vendor_named(credential.provider)
    prefix, _, rest = model.partition("/") if "/" in model else ("", "", "")
    provider, named = vendor.route or credential.provider, vendor_named(prefix).route or prefix
    if provider in routes:
        is_routed = named == provider or (names_other_route(model) and not vendor.hosts_other_makers)
        return f"{named}/{rest}" if is_routed else f"{provider}/{model}"
    if prefix in routes or prefix == "zhipu":
        return f"{named}/{rest}"
    for row in PROFILES:
        if row.family and re.search(row.family, model, re.IGNORECASE):
            return f"{row.route}/{model}"
    return f"openai/{model}" if credential.api_base else model
