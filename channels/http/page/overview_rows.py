"""Describes jobs, replies and unfinished work as the overview's rows. Times are epoch seconds."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ....core.jobs import Job
from ....core.requests import Request, ScheduledPrompt, SubagentTask
from ....core.text import clip
from ....storage.queues.approvals import Approval
from ....storage.queues.outbox import QueuedReply
from ....storage.records.pairings import Pairing
from ....storage.records.usage import Total
from ....tools.builtin.background import CUT_OFF

MAX_ROWS = 100
TEXT_CHARS = 200
Row = dict[str, Any]


def job(job: Job) -> Row:
    return {
        "id": job.id,
        "name": clip(job.name, TEXT_CHARS),
        "schedule": str(job.schedule),
        "channel": job.origin.key.type,
        "enabled": job.enabled,
        "next_run": job.next_run_ms and job.next_run_ms / 1000,
        "last_run": job.last_run_ms and job.last_run_ms / 1000,
        "last_status": job.last_status,
        "last_error": job.last_error and clip(job.last_error, TEXT_CHARS),
    }


def pairing(pairing: Pairing) -> Row:
    name, channel = clip(pairing.origin.sender_name, TEXT_CHARS), pairing.origin.key.type
    return {"code": pairing.code, "channel": channel, "sender": pairing.sender, "name": name, "since": pairing.at}


def delivery(queued: QueuedReply) -> Row:
    key = queued.message.origin.key
    return {
        "id": queued.id,
        "channel": key.type,
        "chat": key.chat_id,
        "text": clip(queued.message.text, TEXT_CHARS),
        "reason": queued.failure,
        "attempts": queued.attempts,
        "at": queued.queued_at,
    }


def approval(paused: Approval) -> Row:
    kind = "approval" if paused.choices is None else "question"
    return _work(paused.request, paused.question) | {"kind": kind, "expires": paused.expires_at}


def reminder(held: ScheduledPrompt) -> Row:
    return _work(held, held.reminder) | {"job_id": held.job_id}


def subagent(task: SubagentTask) -> Row:
    return _work(task, task.label or task.text) | {"kind": "subagent"}


def command(notice: Request) -> Row:
    """A running command is stored only as the notice that its session gets if the process dies."""
    return _work(notice, notice.text.removesuffix(CUT_OFF)) | {"kind": "command"}


def totals(by_name: Mapping[str, Total]) -> list[Row]:
    return [{"name": name, **asdict(total)} for name, total in [*by_name.items()][:MAX_ROWS]]


def _work(request: Request, text: str) -> Row:
    key, since = request.origin.key, request.sent_at.timestamp()
    return {"channel": key.type, "chat": key.chat_id, "text": clip(text, TEXT_CHARS), "since": since}
