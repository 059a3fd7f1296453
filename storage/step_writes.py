"""Which of a step's writes are worth storing ahead of the checkpoint that follows them."""

from collections.abc import Sequence
from typing import Any

from langgraph.checkpoint.base import WRITES_IDX_MAP

_ALONE_IN_ITS_STEP = "~__pregel_pull"


def is_worth_storing(writes: Sequence[tuple[str, Any]], task_path: str) -> bool:
    """Only subagents share a step. Any other node's result is in the very next write, unless it paused or failed."""
    return not task_path.startswith(_ALONE_IN_ITS_STEP) or any(channel in WRITES_IDX_MAP for channel, _ in writes)
