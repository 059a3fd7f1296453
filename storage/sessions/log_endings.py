"""Decides what the end of a turn, or its pause, adds to the session's log."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

from ...core.history import is_answer, notes
from ...core.requests import ApprovalAnswer
from ..backends.database import Connection
from ..queues import approvals
from ..queues.inbox import Answer
from . import log_events
from .log_events import Event
from .transcript_lines import SubagentCalls


def transcript_tells_all(turn: Sequence[BaseMessage], answer: Answer) -> bool:
    """Is true of a turn that was one message, some steps and an answer."""
    return (
        answer.ended.status == "answered"
        and not isinstance(answer.entries[0].request, ApprovalAnswer)
        and not any(isinstance(message, HumanMessage) or "post" in notes(message) for message in turn[1:])
        and not _remarks(turn, answer)
    )


def ending_events(db: Connection, turn: Sequence[BaseMessage], answer: Answer, subagents: SubagentCalls) -> list[Event]:
    """Call it before the approval that the turn went on from is removed. A side thread passes no messages."""
    served, ended, shown = answer.entries[0], answer.ended, [*turn]
    if answer.unfinished:
        shown.insert(*answer.unfinished)
    events = log_events.events_of_turn(shown, subagents)
    if isinstance(served.request, ApprovalAnswer):
        asked = approvals.of_thread(db, served.request.thread)
        if asked and events:
            events[0] = log_events.request_event(asked.turn_id, asked.request)
        if asked:
            events.insert(0, log_events.decision_event(served.request, asked))
    elif events:
        events[0] = log_events.request_event(served.id, served.request)
    if ended.approval:
        return [*events, log_events.question_event(ended.approval, ended.text, ended.choices)]
    if not turn:
        return events
    if ended.status != "answered":
        return [*events, log_events.notice_event(served.id, ended.status, ended.text or "Stopped.")]
    events = log_events.with_response_id(events, turn)
    return [*events, log_events.notice_event(served.id, "remark", text)] if (text := _remarks(turn, answer)) else events


def _remarks(turn: Sequence[BaseMessage], answer: Answer) -> str:
    """Returns what the sender was told after the model's own words."""
    return answer.ended.text.removeprefix(turn[-1].text).strip() if is_answer(turn[-1]) else ""
