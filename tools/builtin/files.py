"""These tools write and list the files of the workspace. Reading and editing have files of their own."""

import asyncio
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ...core.define_tool import tool
from ...core.errors import SandboxError
from ...core.tool import Tool, ToolContext
from .edit import edit_file
from .missing_paths import suggesting
from .read import read_file_tool
from .text_file import MAX_FILE_BYTES, TextFile, decode, with_lf


def file_tools(media: Path | None = None) -> list[Tool]:
    return [read_file_tool(media), write_file, edit_file, list_dir]


class _Path(BaseModel):
    path: str


class _Write(_Path):
    content: str


@tool(_Write, writes="path", changes_workspace=True, for_subagents=True)
async def write_file(arguments: _Write, context: ToolContext) -> str:
    """Create a file and its folders, or replace all that it holds."""
    earlier = b""
    with suppress(SandboxError):  # The file is new or too large, or else writing it will say what is wrong.
        earlier = await context.sandbox.read(arguments.path, MAX_FILE_BYTES)
    data = await asyncio.to_thread(_saved_like, earlier, arguments.path, arguments.content)
    await context.sandbox.write(arguments.path, data)
    return f"Wrote {len(arguments.content)} characters to {arguments.path}."


@tool(_Path, repeatable=True, for_subagents=True)
async def list_dir(arguments: _Path, context: ToolContext) -> str:
    """List a folder. "." is the workspace."""
    async with suggesting(arguments.path, context.sandbox):
        entries = sorted(await context.sandbox.entries(arguments.path), key=lambda entry: entry.name)
    return "\n".join(f"{'📁' if entry.is_directory else '📄'} {entry.name}" for entry in entries) or "(empty folder)"


def _saved_like(earlier: bytes, path: str, text: str) -> bytes:
    """Keeps CRLF line ends and a Unicode encoding. A code page is only a guess, so it gives way to UTF-8."""
    file = decode(earlier) or TextFile("")
    if file.line_end == "\r\n":
        text = with_lf(text).replace("\n", "\r\n")
    return (file if file.is_unicode else TextFile("")).encoded(path, text.removeprefix(file.mark))
