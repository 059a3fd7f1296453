"""Renders Markdown in the HTML that Matrix clients show."""

from html import escape
from typing import ClassVar

from ..chat.markup import Markup


class MatrixHtml(Markup):
    styles: ClassVar = {"strong": "<strong>{}</strong>", "em": "<em>{}</em>", "s": "<del>{}</del>"}

    def render(self, markdown: str) -> str:
        html = super().render(markdown)
        for block in ("pre", "blockquote"):  # These bring their own margins.
            html = html.replace(f"\n\n<{block}>", f"<{block}>").replace(f"</{block}>\n\n", f"</{block}>")
        return "<br>".join(map(_indented, html.split("\n"))).replace("&#10;", "\n")

    def text(self, text: str) -> str:
        return escape(text, quote=False)

    def code(self, code: str) -> str:
        return f"<code>{self.text(code)}</code>"

    def code_block(self, code: str, language: str) -> str:
        named = f' class="language-{escape(language)}"' if language else ""
        lines = self.text(code).replace("\n", "&#10;")  # This keeps `render` from turning them into tags.
        return f"<pre><code{named}>{lines}</code></pre>"

    def link(self, content: str, url: str) -> str:
        if not url.startswith(("http://", "https://", "mailto:")):
            return super().link(content, url)
        return f'<a href="{escape(url)}">{content or self.text(url)}</a>'

    def quote(self, content: str) -> str:
        return f"<blockquote>{content}</blockquote>"


def _indented(line: str) -> str:
    words = line.lstrip(" ")
    return "&nbsp;" * (len(line) - len(words)) + words
