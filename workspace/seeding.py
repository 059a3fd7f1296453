"""Make a workspace ready for use. Everything here blocks, overwrites nothing and may run in two processes at once."""

import os
import time
from contextlib import suppress
from pathlib import Path

TEMPLATE = Path(__file__).parent.parent / "workspace_template"
RESULT_RETENTION_SECONDS = 7 * 24 * 3600

_PROMPT_FILES = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md")
# Any prompt file marks a workspace as seeded, so those come last.
_SEEDS = ("memory/MEMORY.md", "memory/HISTORY.md", "HEARTBEAT.md", "USER.md", "TOOLS.md", "SOUL.md", "AGENTS.md")


def seed(root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    if not any(os.path.lexists(root / name) for name in _PROMPT_FILES):
        for name in _SEEDS:
            _create(root, name, (TEMPLATE / name).read_bytes())
    for source in sorted(TEMPLATE.glob("skills/*/SKILL.md")):
        # Each built-in skill is delivered once, so deleting its folder removes it for good.
        name = source.parent.name
        if not (root / (receipt := f"skills/.delivered/{name}")).exists():
            if not os.path.lexists(root / "skills" / name):
                _create(root, f"skills/{name}/SKILL.md", source.read_bytes())
            _create(root, receipt, b"")


def delete_old_results(root: Path) -> None:
    folder = root / ".tool-results"
    if folder.is_symlink():
        return
    oldest = time.time() - RESULT_RETENTION_SECONDS
    for path in folder.glob("*.txt"):
        with suppress(FileNotFoundError):
            if path.is_file() and path.lstat().st_mtime < oldest:
                path.unlink()


def _create(root: Path, name: str, data: bytes) -> None:
    target = root / name
    if not Path(os.path.realpath(target)).is_relative_to(os.path.realpath(root)):
        return
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
    except (FileExistsError, NotADirectoryError):
        return
    try:
        with file:
            file.write(data)
    except OSError:
        target.unlink()  # Half a file would never be replaced.
        raise
