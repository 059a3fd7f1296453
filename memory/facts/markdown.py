"""Reads facts from Markdown and changes single ones, leaving the rest of the text as a person wrote it."""

import re
from dataclasses import dataclass

_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")
_HEADING_OR_RULE = re.compile(r"\s*(?:#{1,6}(?:\s.*)?|[-*_=]{3,})\s*")


@dataclass(slots=True)
class _Block:
    lines: list[str]
    fact: str = ""
    """It is empty for a heading, a rule or a blank line."""


class FactList:
    """A fact is a list item or a line of plain text, together with the indented lines that continue it."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._blocks: list[_Block] = []
        for line in text.splitlines():
            bullet, last = _BULLET.match(line), self._blocks[-1] if self._blocks else None
            said = "" if _HEADING_OR_RULE.fullmatch(line) else one_line(line[bullet.end() if bullet else 0 :])
            if said and not bullet and line[0].isspace() and last and last.fact and _BULLET.match(last.lines[0]):
                last.lines.append(line)
                last.fact += f" {said}"
            else:
                self._blocks.append(_Block([line], said))

    @property
    def facts(self) -> list[str]:
        return [block.fact for block in self._blocks if block.fact]

    @property
    def text(self) -> str:
        return "".join(line + self._newline for block in self._blocks for line in block.lines)

    def replace(self, old: str, new: str) -> None:
        """With no `old` the fact goes at the end, and with no `new` the old one is removed."""
        added = [_Block([f"- {new}"], new)] if new else []
        if old:
            position = next(index for index, block in enumerate(self._blocks) if block.fact == old)
            self._blocks[position : position + 1] = added
        else:
            self._blocks += added


def one_line(text: str) -> str:
    return " ".join(text.split())
