"""Explains a long wait to the person at the terminal."""

import sys


def tell(text: str) -> None:
    """Writes to standard error, because standard output carries the answer."""
    print(text, file=sys.stderr, flush=True)
