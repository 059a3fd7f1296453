"""Converts the paths of attachments, which are absolute in memory and relative to the data folder when stored."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Convert = Callable[[str, Path], str]

_LISTS = ("attachments", "images")
_HOLDERS = ("request", "earlier", "post")
_SAVED_BY_US = re.compile(r"/((?:workspace/media|images)/(?:mcp-)?[0-9a-f]{16,64}(?:\.\w+)?)$")


def relative(location: str, data_folder: Path) -> str:
    """A URL stays as it is, and a file outside the data folder keeps its absolute path."""
    if "://" in location:
        return location
    path, root = Path(location).absolute(), data_folder.absolute()
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def absolute(location: str, data_folder: Path) -> str:
    """Does blocking I/O for a path that the first release stored whole, since the folder may have moved."""
    if "://" in location:
        return location
    root = data_folder.absolute()
    if (saved := _SAVED_BY_US.search(location)) and os.path.isfile(root / saved[1]):  # noqa: PTH113 - it never raises
        return str(root / saved[1])
    return str(root / location)


def with_locations(value: Any, convert: Convert, data_folder: Path) -> Any:
    """Copies stored JSON with each attachment's location converted. Arguments and metadata are left alone."""
    if isinstance(value, list | tuple):
        return [with_locations(each, convert, data_folder) for each in value]
    if not isinstance(value, dict):
        return value
    changed = {
        name: with_locations(value[name], convert, data_folder) for name in (*_LISTS, *_HOLDERS) if value.get(name)
    }
    if isinstance(location := value.get("location"), str):
        changed["location"] = convert(location, data_folder)
    return value | changed
