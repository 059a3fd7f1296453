"""Finds what a model's tokens cost, in `ov.conf` or else in the price list that comes with LiteLLM."""

import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from langchain_core.messages import UsageMetadata

from ..config.agents import Price
from ..config.model_plan import Credential
from .wire.failures import label

_LIST = "model_prices_and_context_window_backup.json"
_LISTED_AS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def prices_of(credentials: Iterable[Credential]) -> dict[str, Price]:
    """Return prices by model name, with blocking I/O. The list is searched, since parsing it takes 30 MB."""
    spec = find_spec("litellm")
    listing = Path(spec.origin).with_name(_LIST).read_bytes() if spec and spec.origin else b""
    return {label(each): price for each in credentials if (price := each.price or _listed(listing, each))}


def cost_of(usage: UsageMetadata, price: Price) -> float:
    details = usage.get("input_token_details", {})
    read, written = details.get("cache_read") or 0, details.get("cache_creation") or 0
    return (
        max(usage["input_tokens"] - read - written, 0) * price.input
        + read * (price.input if price.cache_read is None else price.cache_read)
        + written * (price.cache_write or price.input)
        + usage["output_tokens"] * price.output
    ) / 1e6


def _listed(listing: bytes, credential: Credential) -> Price | None:
    for name in (label(credential), credential.model, credential.model.removeprefix(f"{credential.provider}/")):
        key = f"\n    {json.dumps(name)}: ".encode()
        if (start := listing.find(key)) >= 0:
            entry = json.loads(listing[start + len(key) : listing.index(b"\n    }", start)] + b"}")
            known = {ours: entry[theirs] * 1e6 for ours, theirs in _LISTED_AS.items() if theirs in entry}
            return Price(**known) if {"input", "output"} <= known.keys() else None
    return None
