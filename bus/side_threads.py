"""Turns beside a conversation: a heartbeat, a background subagent, or a stateless request."""

import logging
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ..core.context import Run
from ..core.events import TurnEnded, ignore
from ..core.history import noted, notes
from ..core.messages import Inbound, Outbound, Said, new_id
from ..core.session_key import SessionKey
from ..core.text import clip
from ..nodes.subagent import result_of

log = logging.getLogger(__name__)
Outcome = tuple[Outbound | None, Inbound | None]
RESULT_CHARS = 30_000
TASK_CHARS = 2000


@dataclass(frozen=True, slots=True)
class _Carried:
    """The history that came with a request."""

    earlier: Sequence[Said]

    async def recent(self, key: SessionKey, count: int) -> list[BaseMessage]:
        return [
            (HumanMessage if said.role == "user" else AIMessage)(
                said.text, id=new_id(), response_metadata=noted(attachments=[*map(asdict, said.attachments)])
            )
            for said in self.earlier
        ]


def run_of(aside: Inbound, run: Run) -> Run:
    services, run = run.services, replace(run, aside=aside.thread)
    if aside.earlier is not None:
        # A summary would be thrown away with the request, so one is made only if the history does not fit.
        limits = replace(services.limits, memory_window=sys.maxsize)
        return replace(run, services=replace(services, history=_Carried(aside.earlier), limits=limits))
    if aside.origin.cause == "heartbeat":
        return replace(run, services=replace(services, history=None), emit=ignore)
    return run.for_subagent()


def outcome_of(aside: Inbound, turn: Sequence[BaseMessage], ended: TurnEnded) -> Outcome:
    """What its end means for the session: a reply, a new message, or nothing."""
    if aside.earlier is not None:
        return None, None
    return (_after_heartbeat if aside.origin.cause == "heartbeat" else _after_subagent)(aside, turn, ended)


def _after_subagent(task: Inbound, turn: Sequence[BaseMessage], ended: TurnEnded) -> Outcome:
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


def _after_heartbeat(beat: Inbound, turn: Sequence[BaseMessage], ended: TurnEnded) -> Outcome:
    """An alert goes out once: by the `message` tool, or else as the answer."""
    if ended.status in ("failed", "capped"):
        log.warning("A heartbeat failed: %s", ended.text)
    posted = [post["text"] for message in turn if (post := notes(message).get("post"))]
    alert = ended.text if ended.status == "answered" and not posted and not _is_all_clear(ended.text) else ""
    if not (told := "\n".join(posted) or alert):
        return None, None
    reply = Outbound(beat.origin, alert) if alert and beat.deliver else None
    return reply, Inbound(beat.origin, f"Your heartbeat check told the user:\n{told}", need_reply=False)


def _is_all_clear(text: str) -> bool:
    return re.sub(r"[\W_]", "", text).upper() == "HEARTBEATOK"
