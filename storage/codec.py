"""Our dataclasses as JSON in a column."""

from functools import cache
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

T = TypeVar("T")


def encode(value: object) -> str:
    return orjson.dumps(value, default=sorted).decode()


def decode(kind: type[T], text: str) -> T:
    return _adapter(kind).validate_json(text)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
