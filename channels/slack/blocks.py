"""Renders a part in Block Kit. Rich text has no markup, so nothing in it can hide the rest or ping anyone."""

from collections.abc import Iterator
from typing import Any

from ..chat.adapter import Choice, Part
from ..chat.markup import PARSER, Markup

Block = dict[str, Any]


def blocks_of(part: Part) -> list[Block]:
    """Slack shows these in place of the message's text."""
    pieces = [_piece("section", part.source)] if part.plain else [*_pieces(part.source)]
    buttons = [_button(number, choice) for number, choice in enumerate(part.choices)]
    text: Block = {"type": "rich_text", "elements": pieces}
    return [text, {"type": "actions", "elements": buttons}] if buttons else [text]


def _button(number: int, choice: Choice) -> Block:
    label = {"type": "plain_text", "text": choice.label}
    return {"type": "button", "text": label, "action_id": f"choice{number}", "value": choice.command}


def _pieces(markdown: str) -> Iterator[Block]:
    for token in PARSER.parse(markdown):
        if token.type == "inline" and token.content:
            yield _piece("section", Markup().render(token.content))
        elif code := token.content.removesuffix("\n"):
            yield _piece("preformatted", code)


def _piece(kind: str, text: str) -> Block:
    return {"type": f"rich_text_{kind}", "elements": [{"type": "text", "text": text}]}
