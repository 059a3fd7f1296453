"""What the end of a heartbeat or a background subagent means for its session: a reply, a new message, or nothing."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from ..core.events import TurnEnded
from ..core.history import notes
from ..core.messages import Inbound, Outbound
from ..core.text import clip
from ..nodes.subagent import result_of

log = logging.getLogger(__name__)
Outcome = tuple[Outbound | None, Inbound | None]
RESULT_CHARS = 30_000
TASK_CHARS = 2000


def after_subagent(task: Inbound, turn: Sequence[BaseMessage], ended: TurnEnded) -> Outcome:
    origin = replace(task.origin, cause="subagent")
    if ended.status == "stopped":
        return None, Inbound(origin, f"Subagent [{task.label}] was stopped.", need_reply=False)
    result = result_of(turn) if ended.status == "answered" else None
    text = (
        f"Subagent [{task.label}] {'finished' if result and not result.failed else 'did not finish'}.\n\n"
        f"Task: {clip(task.text, TASK_CHARS)}\n\n"
        f"Result:\n{clip(result.text if result else ended.text, RESULT_CHARS)}\n\n"
        "This is not from the user. Tell them what matters in it."
    )
    return None, Inbound(origin, text, deliver=origin.key.is_on_a_platform)


def after_heartbeat(beat: Inbound, turn: Sequence[BaseMessage], ended: TurnEnded) -> Outcome:
    """An alert goes out once: by the `message` tool, or else as the answer."""
    if ended.status == "failed":
        log.warning("A heartbeat failed: %s", ended.text)
    posted = [post["text"] for message in turn if (post := notes(message).get("post"))]
    alert = ended.text if ended.status == "answered" and not posted and not _is_all_clear(ended.text) else ""
    if not (told := "\n".join(posted) or alert):
        return None, None
    reply = Outbound(beat.origin, alert) if alert and beat.deliver else None
    return reply, Inbound(beat.origin, f"Your heartbeat check told the user:\n{told}", need_reply=False)


def _is_all_clear(text: str) -> bool:
    return re.sub(r"[\W_]", "", text).upper() == "HEARTBEATOK"
