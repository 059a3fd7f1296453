"""Finds the text that an edit means. All text here has LF line ends."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

_COMPARED_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Replacement:
    start: int
    end: int
    text: str


def positions(text: str, wanted: str, step: int = 1) -> Iterator[int]:
    """Yields where each occurrence starts. The next one is looked for `step` characters further on."""
    start = text.find(wanted)
    while start >= 0:
        yield start
        start = text.find(wanted, start + step)


def loose_matches(text: str, old: str, new: str) -> list[Replacement]:
    """Returns up to two places whose lines differ from `old` only in indentation or trailing space."""
    if not old.strip():
        return []
    if old.startswith("\n"):
        old, new = old[1:], new.removeprefix("\n")
    lines, old_lines = text.split("\n"), old.removesuffix("\n").split("\n")
    bare, found = _bare(lines), list[Replacement]()
    for position in islice(positions(bare, _bare(old_lines)), 2):
        first = bare.count("\n", 0, position)
        matched = lines[first : first + len(old_lines)]
        start = sum(map(len, islice(lines, first))) + first
        end = min(start + len("\n".join(matched)) + old.endswith("\n"), len(text))
        found.append(Replacement(start, end, _reindented(new, old_lines, matched)))
    return found


def nearest(text: str, old: str) -> int | None:
    """Returns where the most similar text starts. Short pieces of `old` vote, so the cost is linear in the text."""
    wanted = old.strip()[:_COMPARED_CHARACTERS]
    size = 3 if len(wanted) < 16 else 6
    votes: Counter[int] = Counter()
    for offset in range(0, len(wanted) - size + 1, len(wanted) // 40 + 1):
        found = list(islice(positions(text, wanted[offset : offset + size]), 200))
        votes.update({max(position - offset, 0): 200 // len(found) for position in found})
    scores = {
        start: SequenceMatcher(None, wanted, text[start : start + len(wanted)], autojunk=False).ratio()
        for start, _ in votes.most_common(10)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= 0.5 else None


def _bare(lines: list[str]) -> str:
    return "\n" + "\n".join(map(str.strip, lines)) + "\n"


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _reindented(new: str, old_lines: list[str], matched: list[str]) -> str:
    """Moves each new line as far as the old line in its place is from the file's line."""
    pairs = [(old, real) for old, real in zip(old_lines, matched, strict=True) if old.strip()]
    levels = {_indent(old): _indent(real) for old, real in pairs}
    tab = next((old[: len(old) // len(real)] for old, real in levels.items() if set(real) == {"\t"} and old), "")
    lines = new.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    matcher = SequenceMatcher(None, [old.strip() for old, _ in pairs], [lines[index].strip() for index in filled])
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for step, index in enumerate(filled[new_start:new_end]):
            given, real = map(_indent, pairs[max(min(old_start + step, old_end - 1), 0)])
            own = _indent(lines[index])
            if own != given and own in levels:
                indent = levels[own]
            elif own.startswith(given):
                deeper = own.removeprefix(given)
                indent = real + (deeper.replace(tab, "\t") if tab else deeper)
            else:
                indent = real[: max(len(real) - (len(given) - len(own)) // (len(tab) or 1), 0)]
            lines[index] = indent + lines[index].lstrip()
    return "\n".join(lines)
