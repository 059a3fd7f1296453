"""Renders for the platforms that read standard Markdown without tables, and join lines that have no hard break."""

import re

from markdown_it.tree import SyntaxTreeNode

from ...core.text import backticks_around
from .markup import MarkdownDialect, inline_link

# A backslash would break a bare address, and an underscore inside a word needs none.
_ADDRESS_OR_MARK = re.compile(
    r"(https?://[\w./?=&%#:+@~-]+)|[\\*~`\[]|<(?=\S)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>]", re.MULTILINE
)


class FencedMarkdown(MarkdownDialect):
    """Writes code and web links in the standard way, and leaves escapes and line breaks to a subclass."""

    def code(self, code: str) -> str:
        ticks, gap = backticks_around(code, 1), " " if "`" in code else ""
        return f"{ticks}{gap}{code}{gap}{ticks}"

    def code_block(self, code: str, language: str) -> str:
        ticks = backticks_around(code, 3)
        return f"{ticks}{re.sub(r'[^A-Za-z0-9_+#-]', '', language)}\n{code}\n{ticks}"

    def link(self, content: str, url: str) -> str:
        if not url.lower().startswith(("http://", "https://")):  # The apps' own schemes act for whoever taps them.
            return super().link(content, url)
        return inline_link(content or self.text(url), url)


class CommonMark(FencedMarkdown):
    def text(self, text: str) -> str:
        return _ADDRESS_OR_MARK.sub(lambda found: found[1] or f"\\{found[0]}", text)

    def _inline(self, node: SyntaxTreeNode) -> str:
        return "  \n" if node.type in ("softbreak", "hardbreak") else super()._inline(node)

    def _item(self, item: SyntaxTreeNode) -> str:
        return super()._item(item) + "  "
