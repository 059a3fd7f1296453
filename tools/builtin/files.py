"""These tools read, write, edit and list the files of the workspace."""

from functools import partial

from pydantic import BaseModel, Field

from ...core.define_tool import tool
from ...core.errors import ToolFailure
from ...core.ports.sandbox import TextPosition
from ...core.tool import Tool, ToolContext, ToolResult
from ..long_results import RESULT_LIMIT, position_after

MAX_FILE_BYTES = 16 * 2**20
PAGE_CHARACTERS = RESULT_LIMIT - 100
"""This leaves room for the closing note, so that a page is never shortened as a long result."""


def file_tools() -> list[Tool]:
    return [read_file, write_file, edit_file, list_dir]


class _Path(BaseModel):
    path: str


class _Read(_Path):
    offset: int | None = Field(default=None, ge=1, description="First line")
    limit: int | None = Field(default=None, ge=0, description="Number of lines")
    column: int | None = Field(default=None, ge=1, description="Start within the first line")


class _Write(_Path):
    content: str


class _Edit(_Path):
    old_text: str = Field(min_length=1)
    new_text: str


@tool(_Read, reads="path", repeatable=True, for_subagents=True)
async def read_file(arguments: _Read, context: ToolContext) -> ToolResult:
    """Read a text file."""
    start = TextPosition(arguments.path, arguments.offset or 1, arguments.column or 1)
    text = await context.sandbox.excerpt(start, PAGE_CHARACTERS + 1, MAX_FILE_BYTES)
    if text is None:
        raise _not_text(arguments.path)
    return ToolResult(_page(text, start, arguments.limit), source=start)


@tool(_Write, writes="path", changes_workspace=True, for_subagents=True)
async def write_file(arguments: _Write, context: ToolContext) -> str:
    """Create or overwrite a file, making its folders."""
    await context.sandbox.write(arguments.path, _encoded(arguments.path, arguments.content))
    return f"Wrote {len(arguments.content)} characters to {arguments.path}."


@tool(_Edit, writes="path", changes_workspace=True, for_subagents=True)
async def edit_file(arguments: _Edit, context: ToolContext) -> str:
    """Replace old_text, which must occur exactly once in the file, with new_text."""
    await context.sandbox.update(arguments.path, MAX_FILE_BYTES, partial(_edited, arguments))
    return f"Edited {arguments.path}."


@tool(_Path, repeatable=True, for_subagents=True)
async def list_dir(arguments: _Path, context: ToolContext) -> str:
    """List a folder. "." is the workspace."""
    entries = sorted(await context.sandbox.entries(arguments.path), key=lambda entry: entry.name)
    return "\n".join(f"{'📁' if entry.is_directory else '📄'} {entry.name}" for entry in entries) or "(empty folder)"


def _edited(arguments: _Edit, data: bytes) -> bytes:
    original = _decoded(arguments.path, data)
    text, old = _with_lf(original), _with_lf(arguments.old_text)
    start = text.find(old)
    if start < 0:
        raise ToolFailure(f"old_text is not in {arguments.path}. Read the file and copy the text exactly.")
    if text.find(old, start + 1) >= 0:
        count = max(2, text.count(old))  # `count` misses matches that overlap.
        raise ToolFailure(f"old_text occurs {count} times in {arguments.path}. Add nearby text to single one out.")
    new = arguments.new_text
    if original.count("\r\n") * 2 > original.count("\n"):
        new = _with_lf(new).replace("\n", "\r\n")
    first, last = (_index_in(original, text[:index]) for index in (start, start + len(old)))
    return _encoded(arguments.path, original[:first] + new + original[last:])


def _decoded(path: str, data: bytes) -> str:
    if b"\0" in data:
        raise _not_text(path)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _not_text(path) from error


def _not_text(path: str) -> ToolFailure:
    return ToolFailure(f"{path} is binary or not UTF-8. Inspect or convert it with a command (file, iconv).")


def _encoded(path: str, text: str) -> bytes:
    data = text.encode(errors="replace")
    if len(data) > MAX_FILE_BYTES:
        raise ToolFailure(f"{path} would pass the limit of {MAX_FILE_BYTES} bytes. Split it into several files.")
    return data


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _after_lines(text: str, count: int) -> str:
    return text.split("\n", count)[-1] if count <= text.count("\n") else ""


def _index_in(original: str, before: str) -> int:
    """Returns where `before`, a start of the text with LF line ends, stops in the original."""
    line_start = len(original) - len(_after_lines(original, before.count("\n")))
    return line_start + len(before.rpartition("\n")[2])


def _page(wanted: str, start: TextPosition, limit: int | None) -> str:
    if limit is not None:
        wanted = wanted[: len(wanted) - len(_after_lines(wanted, limit))]
    if len(wanted) <= PAGE_CHARACTERS:
        return wanted
    page = wanted[: wanted.rfind("\n", PAGE_CHARACTERS // 2, PAGE_CHARACTERS) + 1 or PAGE_CHARACTERS]
    return f"{page}\n[Continues at {position_after(page, start.line, start.column)}]"
