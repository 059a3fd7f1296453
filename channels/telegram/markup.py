"""Renders Markdown as the HTML that Telegram accepts."""

import html
import re
from typing import ClassVar

from ..chat.markup import Markup

# The scheme tg:// is left out, since such a link could notify a person.
_SCHEMES = ("http://", "https://")
# Text is escaped, so in what we render every "<" starts a tag.
_TAG = re.compile(r"<[^>]*>")


class TelegramHtml(Markup):
    styles: ClassVar = {"strong": "<b>{}</b>", "em": "<i>{}</i>", "s": "<s>{}</s>"}

    def text(self, text: str) -> str:
        return html.escape(text, quote=False)

    def code(self, code: str) -> str:
        return f"<code>{self.text(code)}</code>"

    def code_block(self, code: str, language: str) -> str:
        if not language:
            return f"<pre>{self.text(code)}</pre>"
        return f'<pre><code class="language-{html.escape(language)}">{self.text(code)}</code></pre>'

    def link(self, content: str, url: str) -> str:
        # A link can hold neither code nor another link.
        if not url.lower().startswith(_SCHEMES) or "<a " in content or "<code>" in content:
            return super().link(content, url)
        return f'<a href="{html.escape(url)}">{content or self.text(url)}</a>'

    def quote(self, content: str) -> str:
        flat = content.replace("<blockquote>", "").replace("</blockquote>", "")  # Quotes cannot nest.
        return f"<blockquote>{flat}</blockquote>"


def visible(rendered: str) -> str:
    return html.unescape(_TAG.sub("", rendered))
