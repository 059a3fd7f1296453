"""Markdown in a platform's own markup. A subclass says how each element looks; this class gives plain text."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# With HTML off, a tag in the model's text is text. Past the nesting limit the parser would drop content.
PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable(["strikethrough", "table"])


class Markup:
    def render(self, markdown: str) -> str:
        tokens = PARSER.parse(markdown)
        if any(token.level >= PARSER.options["maxNesting"] - 2 for token in tokens):
            return self.text(markdown)
        try:
            return self._blocks(SyntaxTreeNode(tokens).children) or self.text(markdown)
        except RecursionError:  # emphasis nests without limit
            return self.text(markdown)

    def text(self, text: str) -> str:
        """Escape what must show as written. The other methods get rendered content, unless it is called `code`."""
        return text

    def bold(self, content: str) -> str:
        return content

    def italic(self, content: str) -> str:
        return content

    def struck(self, content: str) -> str:
        return content

    def code(self, code: str) -> str:
        return self.text(code)

    def code_block(self, code: str, language: str) -> str:
        return self.text(code)

    def link(self, content: str, url: str) -> str:
        address = self.text(url)
        return address if content in ("", address) else f"{content} ({address})"

    def heading(self, content: str, level: int) -> str:
        return self.bold(content)

    def quote(self, content: str) -> str:
        return "\n".join(f"> {line}" for line in content.split("\n"))

    def _blocks(self, nodes: Iterable[SyntaxTreeNode], gap: str = "\n\n") -> str:
        return gap.join(map(self._block, nodes))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                return self.heading(self._inline(node), int(node.tag[1]))
            case "fence" | "code_block":
                return self.code_block(node.content.removesuffix("\n"), node.info.strip().partition(" ")[0])
            case "blockquote":
                return self.quote(self._blocks(node.children))
            case "bullet_list" | "ordered_list":
                return "\n".join(map(self._item, node.children))
            case "table":
                return self.code_block(_aligned(node), "")
            case "hr":
                return self.text("---")
            case _:
                return self._inline(node)

    def _item(self, item: SyntaxTreeNode) -> str:
        mark = self.text(f"{item.info}.") if item.info else "•"
        lines = [
            # Only a nested list is indented: spaces added to a code block would change the code.
            "  " + self._block(child).replace("\n•", "\n  •") if child.type.endswith("_list") else self._block(child)
            for child in item.children
        ]
        return f"{mark} " + "\n".join(lines)

    def _inline(self, node: SyntaxTreeNode) -> str:
        content = "".join(map(self._inline, node.children))
        match node.type:
            case "text":
                return self.text(node.content)
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return self.code(node.content)
            case "strong":
                return self.bold(content)
            case "em":
                return self.italic(content)
            case "s":
                return self.struck(content)
            case "link" | "image":
                return self.link(content, str(node.attrs.get("href") or node.attrs.get("src") or ""))
            case _:
                return content


def _aligned(table: SyntaxTreeNode) -> str:
    rows = [[Markup()._inline(cell) for cell in row.children] for section in table.children for row in section.children]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
