"""Renders a reply as a card or as plain text. Only the mention that we add can notify anyone."""

import re
from typing import Any

from ..chat.adapter import Choice, Part
from ..chat.commonmark import FencedMarkdown

_SPECIAL = re.compile(r"[<>*~`\[\]\\#|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_MENTION_TAG = re.compile(r"<(?=\s*(?:at|person)\b)", re.IGNORECASE)
_TEXT_STYLE = re.compile(r"<(?=/?[bius]>)|\](?=\()", re.IGNORECASE)


class CardMarkup(FencedMarkdown):
    def text(self, text: str) -> str:
        return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", text)

    def code(self, code: str) -> str:
        return super().code(without_mentions(code))

    def code_block(self, code: str, language: str) -> str:
        return super().code_block(without_mentions(code), language)


def without_mentions(text: str) -> str:
    """Where there is no escape, a zero-width space stops a mention from being one."""
    return _MENTION_TAG.sub("<\u200b", text)


def card(part: Part, asker: str | None, context: dict[str, Any]) -> dict[str, Any]:
    """Feishu sends `context` back when a button is pressed."""
    mention = [{"tag": "markdown", "content": f"<at id={asker}></at>"}] if asker else []
    if part.plain:
        body = {"tag": "div", "text": {"tag": "plain_text", "content": without_mentions(part.text)}}
    else:
        body = {"tag": "markdown", "content": part.text}
    buttons = [_button(choice, context) for choice in part.choices]
    return {"schema": "2.0", "config": {"update_multi": True}, "body": {"elements": [*mention, body, *buttons]}}


def plain_text(part: Part, asker: str | None) -> dict[str, Any]:
    """Even a text message has styles and links, and a link would hide its address."""
    text = _TEXT_STYLE.sub("\\g<0>\u200b", without_mentions(part.text))
    return {"text": (f'<at user_id="{asker}"></at> ' if asker else "") + text}


def _button(choice: Choice, context: dict[str, Any]) -> dict[str, Any]:
    callback = {"type": "callback", "value": {"command": choice.command, **context}}
    return {"tag": "button", "text": {"tag": "plain_text", "content": choice.label}, "behaviors": [callback]}
