"""Removes control characters, so that a terminal shows a text and never acts on it."""

import sys

_CONTROLS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), "\N{REPLACEMENT CHARACTER}")
_SAFE = str.maketrans(_CONTROLS | {ord("\n"): "\n", ord("\t"): "\t", ord("\r"): ""})


def printable(text: str) -> str:
    return text.translate(_SAFE)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def note(text: str) -> None:
    """Prints one line on stderr, which leaves stdout to the answer."""
    print(one_line(text), file=sys.stderr)
