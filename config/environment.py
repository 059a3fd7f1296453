"""What the environment adds to ov.conf: `${VAR}` references and `NANOBOT_*` fallbacks."""

import json
import os
import re
from typing import Any

from .document import LITERAL_DOLLAR, UNQUOTED, spelling

Place = tuple[str | int, ...]

FALLBACK_PREFIX = "NANOBOT_"
_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)", re.ASCII)


def expand(value: Any, unset: dict[Place, str], place: Place = ()) -> Any:
    """A copy with references filled in. A value that names an unset variable is left out, and noted in `unset`."""
    if isinstance(value, dict):
        entries = {key: expand(item, unset, (*place, key)) for key, item in value.items()}
        return {key.replace(LITERAL_DOLLAR, "$"): item for key, item in entries.items() if (*place, key) not in unset}
    if isinstance(value, list):
        items = [expand(item, unset, (*place, index)) for index, item in enumerate(value)]
        return [item for index, item in enumerate(items) if (*place, index) not in unset]
    if not isinstance(value, str):
        return value

    def fill(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        if name not in os.environ and _surely_a_reference(reference):
            unset.setdefault(place, name)
        return os.environ.get(name, reference[0])

    text = _REFERENCE.sub(fill, value).replace(LITERAL_DOLLAR, "$")
    return _json_or_text(text[1:]) if value.startswith(UNQUOTED) else text


def _surely_a_reference(reference: re.Match[str]) -> bool:
    """`${name}` and `Bearer $TOKEN` are. `pa$$word` and `Xy$Z9` are more likely passwords."""
    before = reference.string[max(reference.start() - 1, 0) : reference.start()]
    return bool(reference[1]) or before == UNQUOTED or (reference[2].isupper() and before in " /:=,")


def add_fallbacks(document: dict[str, Any], sections: set[str]) -> dict[Place, str]:
    """Fill keys that the file omits from NANOBOT_<SECTION>__<KEY>, and return which variable filled which."""
    filled: dict[Place, str] = {}
    for name, text in os.environ.items():
        keys = name[len(FALLBACK_PREFIX) :].lower().split("__")
        if name.upper().startswith(FALLBACK_PREFIX) and keys[0] in sections:
            value = _json_or_text(text) if text.startswith(("[", "{")) else text
            for key in reversed(keys):
                value = {key: value}
            for place in _fill(document, {"bot": value}, ()):
                filled[place] = name
    return filled


def _fill(section: dict[str, Any], fallback: dict[str, Any], place: Place) -> list[Place]:
    filled: list[Place] = []
    for key, value in fallback.items():
        written = spelling(section, key)
        if section.get(written) is None:
            section[written] = {} if isinstance(value, dict) else value
            filled += [] if isinstance(value, dict) else [(*place, key)]
        if isinstance(section[written], dict) and isinstance(value, dict):
            filled += _fill(section[written], value, (*place, key))
    return filled


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text  # validation then says what was expected here
