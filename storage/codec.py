"""Our dataclasses as JSON in a column."""

import json
from dataclasses import asdict, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

from ..core.text import storable

T = TypeVar("T")


def encode(value: object) -> str:
    try:
        return orjson.dumps(value, default=sorted).decode()
    except orjson.JSONEncodeError:  # a model gave a lone surrogate or a huge integer
        return storable(json.dumps(value, default=_plain, ensure_ascii=False))


def decode(kind: type[T], text: str) -> T:
    return _adapter(kind).validate_json(text)


def _plain(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, datetime) else sorted(value)  # pyright: ignore[reportArgumentType]


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
