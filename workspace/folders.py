"""Decides which workspace a session works in."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..core.errors import ConfigError
from ..core.messages import Origin
from ..core.session_key import portable_name

SHARED = "shared"


def workspace_id(mode: str, origin: Origin, by_agent: Mapping[str, str] | None = None) -> str:
    """`by_agent` names the workspace of each agent that does not work in the main agent's."""
    if by_agent and origin.agent and origin.agent in by_agent:
        return f"agent__{by_agent[origin.agent]}__{workspace_id(mode, origin)}"
    key = origin.key
    match mode:
        case "shared":
            return SHARED
        case "per-channel":
            return key.channel_key()
        case "per-session":
            return key.safe_name()
        case "per-user":
            # An HTTP caller declares the sender's id, so it holds only within that caller's scope.
            scope = f"{key.chat_id.partition(':')[0]}:" if origin.metadata.get("self_declared_sender") else ""
            return f"user__{key.channel_key()}__{scope}{origin.person}"
    raise ConfigError(f"The sandbox mode {mode!r} is not one of shared, per-channel, per-session and per-user.")


def workspace_folder(workspaces_root: Path, workspace_id: str) -> Path:
    """Does blocking I/O to find a folder whose name an older VikingBot left unencoded, since that stays in use."""
    if workspace_id == SHARED:
        return workspaces_root / SHARED
    encoded, unencoded = workspaces_root / portable_name(workspace_id), workspaces_root / workspace_id
    # Callers choose chat ids, so one must not name a path, or another session's encoded folder.
    is_plain = unencoded.name == workspace_id != ".." and "~" not in workspace_id[-17:-16]
    # Unlike Path.is_dir, isdir takes a name that is too long as absent.
    if is_plain and not encoded.is_dir() and os.path.isdir(unencoded):  # noqa: PTH112
        return unencoded
    return encoded
