"""Checks that this machine has the memory and the disk space for a model. Everything here does blocking I/O."""

import resource
import shutil
from contextlib import suppress
from pathlib import Path

import psutil
from rich.filesize import decimal

from ...core.errors import ModelError

BYTES_PER_TOKEN = 147_456
"""The default model needs this much memory for each token of its window. Most models of its size need less."""
WORKING_BYTES = 2**30
SPARE_DISK_BYTES = 2**29
"""This leaves room for the saved prompt and for the agent's own data."""
CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def check_memory(model_bytes: int, window: int) -> None:
    needed, present = model_bytes + window * BYTES_PER_TOKEN + WORKING_BYTES, _memory_limit()
    if needed > present:
        raise ModelError(
            f"The embedded model needs about {decimal(needed)} of memory, and this machine allows "
            f"{decimal(present)}. Choose a smaller model, lower context_window (now {window:,}), "
            "or run 'vikingbot init' to use a provider."
        )


def check_disk(folder: Path, download_bytes: int) -> None:
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    needed, free = download_bytes + SPARE_DISK_BYTES, shutil.disk_usage(existing).free
    if needed > free:
        raise ModelError(
            f"The embedded model needs {decimal(needed)} of disk space in {folder}, and {decimal(free)} is free. "
            "Free some, or set XDG_CACHE_HOME to a folder on another disk."
        )


def _memory_limit() -> int:
    """This is all the memory, not the free part, because the system makes room by moving other programs out."""
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0]]
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # The file is missing outside a container, and "max" means no limit.
            limits.append(int(file.read_text()))
    return min(limit for limit in limits if limit != resource.RLIM_INFINITY)
