"""Makes a workspace ready for use. It does blocking I/O, overwrites nothing and may run in two processes at once."""

import errno
import os
from collections.abc import Collection, Generator
from contextlib import contextmanager
from pathlib import Path

from ..core.system.safe_paths import pinned_path
from .documents import as_saved

TEMPLATE = Path(__file__).parent.parent / "workspace_template"

_PROMPT_FILES = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md")
# Any prompt file marks a workspace as seeded, so those come last.
_SEEDS = ("memory/MEMORY.md", "memory/HISTORY.md", "HEARTBEAT.md", "USER.md", "TOOLS.md", "SOUL.md", "AGENTS.md")
# A command may have put something in the way: a file, a loop of links or a link that leads out.
_IN_THE_WAY = (errno.EEXIST, errno.ENOTDIR, errno.ELOOP, errno.EXDEV)


def seed(root: Path, skills: Collection[str] | None = None) -> None:
    """`skills` names the built-in skills to deliver, and None stands for all of them."""
    root.mkdir(parents=True, exist_ok=True)
    if not any(os.path.lexists(root / as_saved(root, name)) for name in _PROMPT_FILES):
        for name in _SEEDS:
            _create(root, as_saved(root, name), (TEMPLATE / name).read_bytes())
    for source in sorted(TEMPLATE.glob("skills/*/SKILL.md")):
        # Each built-in skill is delivered once, so deleting its folder removes it for good.
        name = source.parent.name
        receipt = f"skills/.delivered/{name}"
        if (skills is None or name in skills) and not os.path.lexists(root / receipt):
            if not os.path.lexists(root / "skills" / name):
                _create(root, f"skills/{name}/SKILL.md", source.read_bytes())
            _create(root, receipt, b"")


def _create(root: Path, name: str, data: bytes) -> None:
    with _unless_in_the_way(), pinned_path(root, name, create=True) as pinned:
        file = pinned.open("xb")
        try:
            with file:
                file.write(data)
        except OSError:
            pinned.delete()  # Half a file would never be replaced.
            raise


@contextmanager
def _unless_in_the_way() -> Generator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _IN_THE_WAY:
            raise
