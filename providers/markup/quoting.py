"""Follows a reply's Markdown far enough to tell markup that is quoted from markup that is meant."""

import re

_CHARS_KEPT = 40
_LINE_START = re.compile(r"\n[ \t>]*\Z")
_INDENTED_OR_QUOTED = re.compile(r"\n(?: {4}|\t| {0,3}>)[ \t>]*\Z")
_MID_SENTENCE = re.compile(r"(?:[\w,:] |[\s(][\"'“‘(*]+)\Z")


class Quoting:
    """Give it all the text of the answer, in order. Its properties describe the position after that text."""

    def __init__(self) -> None:
        self._latest = "\n"
        self._fence = ""
        self._on_fence_line = False

    @property
    def in_code(self) -> bool:
        return bool(self._fence)

    @property
    def in_quotation(self) -> bool:
        """Whether the line is indented like code, or begins with Markdown's mark for a quotation."""
        return bool(_INDENTED_OR_QUOTED.search(self._latest))

    @property
    def mid_sentence(self) -> bool:
        """Whether a tag here would be a word of a sentence, as in "the <think> tag"."""
        return bool(_MID_SENTENCE.search(self._latest))

    def add_text(self, text: str) -> None:
        self._latest = (self._latest + text)[-_CHARS_KEPT:]
        if self._on_fence_line and "\n" in text:
            self._on_fence_line = False
            if len(self._fence) < 3:  # A stray backtick must not turn the rest of the reply into code.
                self._fence = ""

    def add_fence(self, run: str) -> None:
        """Note a whole run of backticks or tildes. Call it before `add_text` gets the same run."""
        starts_line = bool(_LINE_START.search(self._latest))
        if not self._fence:
            if run[0] == "`" or (starts_line and len(run) >= 3):
                self._fence, self._on_fence_line = run, True
        elif run == self._fence if self._on_fence_line else starts_line and run.startswith(self._fence):
            self._fence, self._on_fence_line = "", False
