"""These tools read, write, edit and list the files of the workspace."""

from pydantic import BaseModel, Field

from ...core.define_tool import tool
from ...core.errors import ToolFailure
from ...core.tool import Tool, ToolContext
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


@tool(_Read, repeatable=True, for_subagents=True)
async def read_file(arguments: _Read, context: ToolContext) -> str:
    """Read a text file."""
    text = _with_lf(await _text_of(arguments.path, context)).removeprefix("\ufeff")
    if arguments.offset is None and arguments.limit is None and arguments.column is None:
        return text
    return _page(text, arguments.offset or 1, arguments.column or 1, arguments.limit)


@tool(_Write, writes="path", changes_workspace=True, for_subagents=True)
async def write_file(arguments: _Write, context: ToolContext) -> str:
    """Create or overwrite a file, making its folders."""
    await _save(arguments.path, arguments.content, context)
    return f"Wrote {len(arguments.content)} characters to {arguments.path}."


@tool(_Edit, writes="path", changes_workspace=True, for_subagents=True)
async def edit_file(arguments: _Edit, context: ToolContext) -> str:
    """Replace old_text, which must occur exactly once in the file, with new_text."""
    original = await _text_of(arguments.path, context)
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
    await _save(arguments.path, original[:first] + new + original[last:], context)
    return f"Edited {arguments.path}."


@tool(_Path, repeatable=True, for_subagents=True)
async def list_dir(arguments: _Path, context: ToolContext) -> str:
    """List a folder. "." is the workspace."""
    entries = sorted(await context.sandbox.entries(arguments.path), key=lambda entry: entry.name)
    return "\n".join(f"{'📁' if entry.is_directory else '📄'} {entry.name}" for entry in entries) or "(empty folder)"


async def _text_of(path: str, context: ToolContext) -> str:
    data = await context.sandbox.read(path, MAX_FILE_BYTES)
    advice = f"{path} is binary or not UTF-8 ({len(data)} bytes). Inspect or convert it with a command (file, iconv)."
    if b"\0" in data:
        raise ToolFailure(advice)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise ToolFailure(advice) from error


async def _save(path: str, text: str, context: ToolContext) -> None:
    data = text.encode(errors="replace")
    if len(data) > MAX_FILE_BYTES:
        raise ToolFailure(f"{path} would pass the limit of {MAX_FILE_BYTES} bytes. Split it into several files.")
    await context.sandbox.write(path, data)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _after_lines(text: str, count: int) -> str:
    return text.split("\n", count)[-1] if count <= text.count("\n") else ""


def _index_in(original: str, before: str) -> int:
    """Returns where `before`, a start of the text with LF line ends, stops in the original."""
    line_start = len(original) - len(_after_lines(original, before.count("\n")))
    return line_start + len(before.rpartition("\n")[2])


def _page(text: str, line: int, column: int, limit: int | None) -> str:
    wanted = _after_lines(text, line - 1)[column - 1 : column + PAGE_CHARACTERS]
    if limit is not None:
        wanted = wanted[: len(wanted) - len(_after_lines(wanted, limit))]
    if len(wanted) <= PAGE_CHARACTERS:
        return wanted
    page = wanted[: wanted.rfind("\n", PAGE_CHARACTERS // 2, PAGE_CHARACTERS) + 1 or PAGE_CHARACTERS]
    return f"{page}\n[Continues at {position_after(page, line, column)}]"
