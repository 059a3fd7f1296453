"""Takes reasoning and tool calls out of a reply's text, for servers that leave an open model's markup in it."""

from .reply import without_markup

__all__ = ["without_markup"]
