"""Removes secrets from what the doctor prints, since a hook, a plugin or a server may quote one."""

import re
from collections.abc import Collection, Iterator

from pydantic import BaseModel, SecretStr

from ...core.text import without_secrets

_SECRET_NAME = re.compile(r"token|secret|password|key|auth", re.IGNORECASE)


def secrets_in(value: object, name: str = "") -> Iterator[str]:
    """Yields declared secrets, and texts whose name suggests one, as in headers and a plugin's settings."""
    match value:
        case SecretStr():
            yield value.get_secret_value().strip()
        case str() if _SECRET_NAME.search(name):
            yield from value.split()[-1:]
        case BaseModel():
            for key, item in value:
                yield from secrets_in(item, "" if key in type(value).model_fields else key)
        case dict():
            for key, item in value.items():
                yield from secrets_in(item, str(key))
        case list():
            for item in value:
                yield from secrets_in(item, name)


def redact(text: str, secrets: Collection[str]) -> str:
    return re.sub(r"(?<=://)[^/@ ]+@", "***@", without_secrets(text, secrets))
