"""Chooses the chat template, which turns messages and tools into the text that a model reads."""

import re
from pathlib import Path

from ...core.errors import ConfigError
from .source import WHERE_TO_NAME

HEADER_BYTES = 2**16
MAX_TEMPLATE_CHARS = 2**20
# In a GGUF header, 4 bytes of type and 8 of length lie between a key and its text.
_IS_SMOLLM3 = re.compile(rb"general\.architecture.{12}smollm3", re.DOTALL)


def chat_template(model: Path, chosen_file: str | None) -> str:
    """Return the template's text, or nothing to use the one in the model's file. Does blocking file I/O."""
    header = _header(model)
    if chosen_file:
        return _read(chosen_file)
    if _IS_SMOLLM3.search(header):  # Its own template leaves earlier tool calls out of the history.
        return Path(__file__).with_name("smollm3.jinja").read_text(encoding="utf-8")
    return ""


def _header(model: Path) -> bytes:
    try:
        with model.open("rb") as file:
            header = file.read(HEADER_BYTES)
    except OSError as error:
        raise ConfigError(f"The embedded model {model} cannot be read: {error.strerror}.") from error
    if not header.startswith(b"GGUF"):
        raise ConfigError(f"The embedded model {model} is not a GGUF file. {WHERE_TO_NAME}")
    return header


def _read(name: str) -> str:
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEMPLATE_CHARS + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ConfigError(f"The chat_template {name} cannot be read: {cause}.") from error
    if not text.strip() or len(text) > MAX_TEMPLATE_CHARS:
        raise ConfigError(f"The chat_template {name} must hold between 1 and {MAX_TEMPLATE_CHARS:,} characters.")
    return text
