"""Reads as much of ov.conf as can be used, so that one bad value leaves the other checks possible."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ...config.document import read_document
from ...config.loading import config_from, config_path, load_config
from ...config.root import Config
from ...config.section import snake_case
from ...config.unknown_keys import unknown_keys
from ...core.errors import ConfigError
from .check import Finding

Part = str | int
"""A part is a key of `bot` or of the root, or the index of a channel."""
_VALIDATED_WITH = {"vlm": "agents", "server": "ov_server"}


@dataclass(slots=True)
class ConfigReading:
    config: Config | None = None
    findings: list[Finding] = field(default_factory=list)
    broken: set[Part] = field(default_factory=set)
    """These parts are invalid, so `config` leaves them out."""

    def fail(self, text: str) -> None:
        if (finding := Finding("FAIL", "Config", text)) not in self.findings:
            self.findings.append(finding)


def read(flag: Path | None) -> ConfigReading:
    """Reads and validates the file. This does blocking file I/O."""
    reading, path = ConfigReading(), config_path(flag)
    try:
        if os.path.lexists(path):
            _validate(read_document(path), path, reading)
        else:
            reading.config = load_config(flag)
    except ConfigError as error:
        reading.fail(str(error))
    if reading.config and not reading.findings:
        text = f"{path} is valid." if reading.config.path else f"There is no {path}, so the defaults apply."
        reading.findings.append(Finding("ok", "Config", " ".join((text, *reading.config.notices))))
    return reading


def _validate(document: dict[str, Any], path: Path, reading: ConfigReading) -> None:
    for key in list(unknown_keys(document)):
        fix = f"Did you mean {key.nearest!r}?" if key.nearest else "Remove it."
        reading.fail(f"{'.'.join(map(str, key.path))}: Unknown key. {fix}")
        del reduce(getitem, key.path[:-1], document)[key.path[-1]]  # pyright: ignore
    try:
        reading.config = config_from(document, path)
    except ConfigError:
        parts = dict.fromkeys(_parts(document))
        for part in parts:
            try:
                config_from(_without(document, parts.keys() - {part}), path)
            except ConfigError as error:
                reading.fail(str(error))
                reading.broken.add(part)
        reading.config = config_from(_without(document, reading.broken), path)


def _part(key: str) -> str:
    return _VALIDATED_WITH.get(snake_case(key), snake_case(key))


def _parts(section: dict[str, Any]) -> Iterator[Part]:
    for key, value in section.items():
        if _part(key) == "bot" and isinstance(value, dict):
            yield from _parts(value)
        elif _part(key) == "channels" and isinstance(value, list):
            yield from range(len(value))
        else:
            yield _part(key)


def _without(section: dict[str, Any], parts: Collection[Part]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key, value in section.items():
        if _part(key) == "bot" and isinstance(value, dict):
            kept[key] = _without(value, parts)
        elif _part(key) == "channels" and isinstance(value, list):  # A blank entry keeps the later indexes.
            kept[key] = [{"enabled": False} if index in parts else entry for index, entry in enumerate(value)]
        elif _part(key) not in parts:
            kept[key] = value
    return kept
