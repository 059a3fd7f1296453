"""Renders Markdown in a terminal, whole or as it arrives."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import Segment, SegmentLines

from .text import printable

PREVIEW_CHARS = 4000

# With HTML and link references on, `List<T>` and `[1]: source` would vanish from the answer.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")


def render(console: Console, text: str) -> list[list[Segment]]:
    """Returns the lines of the rendered text, with no blank one at either end."""
    document = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    document.parsed = _PARSER.parse(printable(text))
    for block in document.parsed:
        for token in block.children or ():
            token.content = printable(token.content)  # Parsing has decoded entities and %-escapes.
            if token.type == "softbreak":
                token.type = "hardbreak"
    lines = console.render_lines(document, pad=False)
    filled = [number for number, line in enumerate(lines) if any(segment.text.strip() for segment in line)]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def print_markdown(console: Console, text: str) -> None:
    console.print(SegmentLines(render(console, text), new_lines=True))


class MarkdownStream:
    """Prints each finished block once, into the scrollback, and redraws only the end of the unfinished one."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._live.start()
        self._pending = ""
        self._fence = ""
        self._parse_at = 0

    def write(self, text: str) -> None:
        self._pending += text
        if len(self._pending) >= self._parse_at:
            self._print_finished_blocks()
        self._live.update(self._preview(), refresh=True)

    def close(self) -> None:
        self._live.update("")
        self._live.stop()
        print_markdown(self._console, self._pending)

    def _print_finished_blocks(self) -> None:
        *lines, partial = self._pending.split("\n")
        blocks = [token for token in _PARSER.parse("\n".join(lines)) if token.level == 0 and token.map]
        if len(blocks) > 1 and (last := blocks[-1].map):
            self._live.update("")
            print_markdown(self._console, "\n".join(lines[: last[0]]))
            self._console.line()
            self._pending = "\n".join([*lines[last[0] :], partial])
        self._fence = f"{blocks[-1].markup}{blocks[-1].info}\n" if blocks and blocks[-1].type == "fence" else ""
        # A long block is parsed again only when it has grown by a quarter, which keeps the total cost linear.
        self._parse_at = len(self._pending) * 5 // 4 if len(self._pending) > PREVIEW_CHARS else 0

    def _preview(self) -> SegmentLines:
        """Shows at most one screen, because what scrolls off cannot be erased."""
        height = max(self._console.height - 2, 1)
        tail = "\n".join(self._pending[-PREVIEW_CHARS:].split("\n")[-height:])
        text = tail if len(tail) == len(self._pending) else self._fence + tail
        return SegmentLines(render(self._console, text)[-height:], new_lines=True)
