"""Names the file that a model probably meant, since many give up after one wrong path."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from difflib import get_close_matches
from pathlib import PurePosixPath

from ...core.errors import SandboxError, ToolFailure
from ...core.ports.sandbox import Sandbox


@asynccontextmanager
async def suggesting(path: str, sandbox: Sandbox) -> AsyncGenerator[None]:
    """If the sandbox refuses the path and a likely other one exists, the failure names that one."""
    try:
        yield
    except SandboxError as error:
        if meant := await _meant(PurePosixPath(path), sandbox):
            advice = "If you meant that, call again with that path."
            raise ToolFailure(f"{path} does not exist in the workspace, but {meant} does. {advice}") from error
        raise


async def _meant(path: PurePosixPath, sandbox: Sandbox) -> PurePosixPath | None:
    names = await _names(path.parent, sandbox)
    if path.name in names:
        return None
    for guess in (path.relative_to(path.anchor), PurePosixPath("skills", path.stem, "SKILL.md")):
        if guess != path and guess.name in await _names(guess.parent, sandbox):
            return guess
    by_lower_case = {name.lower(): name for name in names}
    matches = await asyncio.to_thread(get_close_matches, path.name.lower(), by_lower_case, 1, 0.8)
    return path.parent / by_lower_case[matches[0]] if matches else None


async def _names(folder: PurePosixPath, sandbox: Sandbox) -> set[str]:
    try:
        return {entry.name for entry in await sandbox.entries(str(folder))}
    except SandboxError:
        return set()
