"""Encodes and decodes the JSON that providers take and send."""

import json
from typing import Any

import orjson


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # Only the slower encoder takes lone surrogates and huge integers.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decode(raw: bytes) -> Any:
    """Return the value, or None if `raw` is not JSON. Its strings may hold surrogates."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:  # Only the slower decoder takes half a character or -Infinity.
        try:
            return json.loads(raw.decode("utf-8-sig", "replace"), parse_int=_bounded)
        except (ValueError, RecursionError):
            return None


def _bounded(digits: str) -> int | float:
    """Read an integer beyond 64 bits as a float, as orjson does, because a checkpoint cannot hold it."""
    return number if -(2**63) <= (number := int(digits)) < 2**64 else float(digits)
