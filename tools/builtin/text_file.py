"""Turns a file's bytes into text, and back in the form in which the file was saved."""

import codecs
from dataclasses import dataclass

from ...core.errors import ToolFailure

MAX_FILE_BYTES = 16 * 2**20
_SAMPLE_BYTES = 2**16
_MARKED = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_PYTHON_NAMES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "windows-874": "cp874"}
"""By these names the detector means the Windows code pages, which hold more than Python's codecs of those names."""


@dataclass(frozen=True, slots=True)
class TextFile:
    text: str
    """This has the file's own line ends, and no byte-order mark."""
    encoding: str = "utf-8"
    mark: str = ""

    @property
    def is_unicode(self) -> bool:
        """Any other encoding is a guess."""
        return self.encoding.startswith("utf-")

    @property
    def line_end(self) -> str:
        return "\r\n" if self.text.count("\r\n") * 2 > self.text.count("\n") else "\n"

    def encoded(self, path: str, text: str) -> bytes:
        """Returns other text in this file's encoding."""
        try:
            data = (self.mark + text).encode(self.encoding, "replace" if self.is_unicode else "strict")
        except UnicodeEncodeError as error:
            raise ToolFailure(
                f"{path} is saved as {self.encoding}, which has no {error.object[error.start]!r}. "
                "Use other characters, or first convert the file to UTF-8 with iconv."
            ) from None
        check_size(path, len(data))
        return data


def decode(data: bytes) -> TextFile | None:
    """Returns None if the data is not text."""
    try:
        text = data.decode(encoding := _MARKED.get(data[:2], "utf-8"))
    except UnicodeDecodeError as error:
        from chardetng_py import detect

        line_start = data.rfind(b"\n", 0, error.start) + 1
        guess = detect(data[line_start : data.find(b"\n", error.start + _SAMPLE_BYTES) + 1 or None])
        try:
            text = data.decode(encoding := _PYTHON_NAMES.get(guess, guess))
        except UnicodeDecodeError:
            return None
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return None if "\0" in text else TextFile(text.removeprefix(mark), encoding, mark)


def not_text(path: str) -> ToolFailure:
    return ToolFailure(f"{path} is binary, not text. Inspect or convert it with a command such as file.")


def check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ToolFailure(f"{path} would pass the limit of {MAX_FILE_BYTES} bytes. Split it into several files.")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
