"""Parses the YAML block that opens a `SKILL.md`."""

import re
from functools import lru_cache
from typing import Any

from ..core.errors import BadInput

MAX_FRONTMATTER_CHARACTERS = 16_000

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_UNQUOTED_VALUE = re.compile(r"""^([\w-]+):[ \t]+(?=[^\s"'\[{|>#])""", re.MULTILINE)


def split_frontmatter(text: str) -> tuple[dict[str, Any], str]:
    """Returns the fields, whose scalars are all text, and the body. Raises `BadInput`."""
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise BadInput("the frontmatter has no closing --- line")
    if closing.start() > MAX_FRONTMATTER_CHARACTERS:
        raise BadInput(f"the frontmatter is longer than {MAX_FRONTMATTER_CHARACTERS} characters")
    # Blank lines stand in for the opening, so that an error gives the file's own line number.
    block = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    # Text that is copied from a web page has no-break spaces, which YAML does not count as spaces.
    return _fields(block.replace("\xa0", " ")), text[closing.end() :]


@lru_cache(maxsize=64)  # Every workspace holds the same built-in skills.
def _fields(block: str) -> dict[str, Any]:
    import yaml

    try:
        try:
            fields = yaml.load(block, yaml.BaseLoader)
        except yaml.YAMLError as error:
            try:
                # People leave "Note: this" unquoted. As a block scalar, any text is legal.
                fields = yaml.load(_UNQUOTED_VALUE.sub(r"\1: >-\n ", block), yaml.BaseLoader)
            except yaml.YAMLError:
                cause = str(error).partition("\n")[0]
                if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
                    cause = f"{error.problem}, line {error.problem_mark.line + 1}"
                raise BadInput(f"the frontmatter is not valid YAML ({cause})") from error
    except (ValueError, OverflowError) as error:  # PyYAML does not wrap these in a YAMLError.
        raise BadInput("the frontmatter is not valid YAML (an escape or a number is out of range)") from error
    except RecursionError as error:
        raise BadInput("the frontmatter is nested too deeply") from error
    if fields is not None and not isinstance(fields, dict):
        raise BadInput("the frontmatter is not a mapping of keys to values")
    return fields or {}
