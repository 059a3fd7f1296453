"""The `message` tool sends text and files to the chat in mid-turn."""

import asyncio
import mimetypes
import re
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field

from ...core.define_tool import tool, tool_factory
from ...core.errors import ToolFailure
from ...core.media import image_type
from ...core.messages import Attachment, Post, new_id
from ...core.text import storable
from ...core.tool import Tool, ToolContext, ToolResult

MAX_MESSAGE_CHARS = 100_000
MAX_FILES = 10
MAX_FILES_BYTES = 50 * 2**20


class _Message(BaseModel):
    content: str
    files: list[str] | None = Field(default=None, max_length=MAX_FILES)


@tool_factory("message", reads="files", needs_chat=True)
def message_tool(media: Path) -> Tool:
    @tool(_Message)
    async def message(arguments: _Message, context: ToolContext) -> ToolResult:
        """Send text or workspace files to this chat now. Your final answer is sent without it."""
        if not (arguments.content.strip() or arguments.files):
            raise ToolFailure("There is nothing to send. Give content or files.")
        if len(arguments.content) > MAX_MESSAGE_CHARS:
            raise ToolFailure(f"The content is longer than {MAX_MESSAGE_CHARS} characters. Send it as a file.")
        files: dict[str, bytes] = {}
        for path in dict.fromkeys(arguments.files or ()):
            files[path] = await context.sandbox.read(path, MAX_FILES_BYTES)
            if sum(map(len, files.values())) > MAX_FILES_BYTES:
                raise ToolFailure(f"The files add up to more than {MAX_FILES_BYTES} bytes. Send fewer at a time.")
        try:
            attachments = [await asyncio.to_thread(_copy, media, path, data) for path, data in files.items()]
        except OSError as error:
            raise ToolFailure(f"The files could not be copied, so nothing was sent: {error.strerror}.") from error
        return ToolResult("Sent.", post=Post(storable(arguments.content), tuple(attachments)))

    return message


def _copy(media: Path, path: str, data: bytes) -> Attachment:
    """Copies the file, because delivery cannot see into a sandbox, and the original may have changed by then."""
    original = PurePosixPath(storable(path))
    copy = media / (new_id() + (original.suffix if re.fullmatch(r"\.\w{1,16}", original.suffix) else ""))
    media.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(data)
    guess, packing = mimetypes.guess_type(copy.name)
    if not guess or packing or guess.startswith("image/"):  # Only what chats can show counts as an image.
        guess = "application/octet-stream"
    return Attachment(str(copy), image_type(data) or guess, original.name)
