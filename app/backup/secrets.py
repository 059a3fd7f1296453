"""Replaces the secrets in ov.conf by references to the environment.

A missing gateway token would open the gateway, whereas an unset variable stops it and names the setting.
"""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, SecretStr

from ...config.environment import KeyPath
from ...config.root import Config
from ...config.section import folded

_SECRET_NAME = re.compile(r"(token|secret|password|passwd|passphrase|key|auth|authorization|credential|dsn)s?$|^[as]k$")
_MAY_HOLD_SECRETS = re.compile(r"^(env|args|environment|extrarequestbody)$|headers$")
_URL_WITH_SECRET = re.compile(r"://[^/ ]*@|://\S*[?&][\w-]*(key|token|secret|sig|password|auth)[\w-]*=", re.IGNORECASE)
_REFERENCE = re.compile(r"(Bearer |\ufdd1)?(\$\{\w+\}|\$[A-Z_][A-Z_0-9]*)")
_SCHEMES = ("bearer", "github", "standard")  # A webhook names one of these under `auth`.
_PLAIN_ARGUMENT = re.compile(r"--[a-z-]+|-[a-zA-Z]|@[\w.-]+/[\w.@-]+|[~.]?/[\w./-]*")


def without_secrets(document: dict[str, Any], config: Config) -> tuple[dict[str, Any], list[str]]:
    """Returns a copy, and the dotted paths of what was replaced in it."""
    declared, replaced = set(_declared(config)), list[str]()

    def copy(value: Any, keys: KeyPath) -> Any:
        if isinstance(value, dict):
            return {key: copy(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [copy(item, (*keys, index)) for index, item in enumerate(value)]
        if not isinstance(value, str) or not value or _REFERENCE.fullmatch(value):
            return value
        if value not in declared and not _may_be_secret(value, keys):
            return value
        replaced.append(dotted := ".".join(map(str, keys)))
        return "${SECRET_" + re.sub(r"[^A-Z0-9]", "_", dotted.upper()) + "}"

    return copy(document, ()), replaced


def _may_be_secret(value: str, keys: KeyPath) -> bool:
    """Judges by name too, because OpenViking's sections and a plugin's settings declare nothing to us."""
    names = [folded(key) for key in keys if isinstance(key, str)]
    if names[-1] == "args" and _PLAIN_ARGUMENT.fullmatch(value):
        return False
    if names[-1] == "auth" and value.strip().lower() in _SCHEMES:
        return False
    if names[-1] == "url" and "mcpservers" in names:  # Hosted servers put a key into the path.
        return not re.fullmatch(r"https?://[^/@?]+(/(v\d+|api|mcp|sse))*/?", value)
    return bool(
        _SECRET_NAME.search(names[-1]) or any(map(_MAY_HOLD_SECRETS.search, names)) or _URL_WITH_SECRET.search(value)
    )


def _declared(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict | list):
        for item in value if isinstance(value, list) else dict(value).values():
            yield from _declared(item)
