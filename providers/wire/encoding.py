"""JSON as providers take it and send it."""

import json
from typing import Any

import orjson


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # lone surrogates or huge integers, which only the slower encoder takes
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decode(raw: bytes) -> Any:
    """None if it is not JSON. Text in it may hold surrogates."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:  # half a character or -Infinity, which only the slower decoder takes
        try:
            return json.loads(raw.decode("utf-8-sig", "replace"), parse_int=_bounded)
        except (ValueError, RecursionError):
            return None


def _bounded(digits: str) -> int | float:
    """As orjson reads it: a checkpoint holds no longer integer."""
    return number if -(2**63) <= (number := int(digits)) < 2**64 else float(digits)
