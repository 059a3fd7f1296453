"""What the environment adds to ov.conf: `${VAR}` references and `NANOBOT_*` fallbacks."""

import json
import os
import re
from typing import Any

from .document import LITERAL_DOLLAR, UNQUOTED, spelling

KeyPath = tuple[str | int, ...]

FALLBACK_PREFIX = "NANOBOT_"
_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)", re.ASCII)


def expand(value: Any, unset: dict[KeyPath, str], keys: KeyPath = ()) -> Any:
    """Returns a copy with references filled in. A value with an unset variable is left out and noted in `unset`."""
    if isinstance(value, dict):
        entries = {key: expand(item, unset, (*keys, key)) for key, item in value.items()}
        return {key.replace(LITERAL_DOLLAR, "$"): item for key, item in entries.items() if (*keys, key) not in unset}
    if isinstance(value, list):
        items = [expand(item, unset, (*keys, index)) for index, item in enumerate(value)]
        return [item for index, item in enumerate(items) if (*keys, index) not in unset]
    if not isinstance(value, str):
        return value

    def fill(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        if name not in os.environ and _surely_a_reference(reference):
            unset.setdefault(keys, name)
        return os.environ.get(name, reference[0])

    text = _REFERENCE.sub(fill, value).replace(LITERAL_DOLLAR, "$")
    return _json_or_text(text[1:]) if value.startswith(UNQUOTED) else text


def _surely_a_reference(reference: re.Match[str]) -> bool:
    """`${name}` and `Bearer $TOKEN` are references, but `pa$$word` and `Xy$Z9` are more likely passwords."""
    before = reference.string[max(reference.start() - 1, 0) : reference.start()]
    return bool(reference[1]) or before == UNQUOTED or (reference[2].isupper() and before in " /:=,")


def add_fallbacks(document: dict[str, Any], sections: set[str]) -> dict[KeyPath, str]:
    """Fills keys that the file omits from NANOBOT_<SECTION>__<KEY>, and returns which variable filled which."""
    filled: dict[KeyPath, str] = {}
    for name, text in os.environ.items():
        steps = name[len(FALLBACK_PREFIX) :].lower().split("__")
        if name.upper().startswith(FALLBACK_PREFIX) and steps[0] in sections:
            value = _json_or_text(text) if text.startswith(("[", "{")) else text
            for key in reversed(steps):
                value = {key: value}
            for keys in _fill(document, {"bot": value}, ()):
                filled[keys] = name
    return filled


def _fill(section: dict[str, Any], fallback: dict[str, Any], keys: KeyPath) -> list[KeyPath]:
    filled: list[KeyPath] = []
    for key, value in fallback.items():
        written = spelling(section, key)
        if section.get(written) is None:
            section[written] = {} if isinstance(value, dict) else value
            filled += [] if isinstance(value, dict) else [(*keys, key)]
        if isinstance(section[written], dict) and isinstance(value, dict):
            filled += _fill(section[written], value, (*keys, key))
    return filled


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text  # Validation then says what was expected here.
