"""Reads the calls of the subagents that a turn waited for from their checkpoints, which last until it is recorded.

So the parent's state never holds their calls, and they are found however a subagent or its parent ended.
"""

import logging
from collections.abc import Sequence

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from ...core.errors import StorageError
from ...core.history import notes, replies
from ...core.session_key import SessionKey
from ..backends.database import Database
from .message_lines import call_records
from .transcript_lines import SubagentCalls

log = logging.getLogger(__name__)
_NAMESPACES = "SELECT DISTINCT checkpoint_ns FROM checkpoints WHERE thread_id = ? AND checkpoint_ns <> ''"


async def read_subagent_calls(
    database: Database, checkpoints: BaseCheckpointSaver[str], thread: SessionKey, turn: Sequence[BaseMessage]
) -> SubagentCalls:
    found: SubagentCalls = {}
    if not any(call["name"] == "spawn" for reply in replies(turn) for call in reply.tool_calls):
        return found
    for (namespace,) in await database.read(lambda db: db.execute(_NAMESPACES, (str(thread),)).fetchall()):
        config: RunnableConfig = {"configurable": {"thread_id": str(thread), "checkpoint_ns": namespace}}
        try:
            saved = await checkpoints.aget_tuple(config)
        except StorageError:
            raise
        except Exception:  # The parent's own turn must be recorded all the same.
            log.exception("A subagent's checkpoint on %s cannot be read, so its calls are not recorded", thread.type)
            continue
        if saved and (messages := saved.checkpoint["channel_values"].get("messages")):
            task = notes(messages[0])
            found[task.get("answers_reply"), task.get("answers_call")] = call_records(messages)
    return found
