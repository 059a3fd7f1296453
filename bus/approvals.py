"""`/approve` and `/deny`: which paused call an answer is for, and whether its sender may give it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..core.messages import Inbound, Origin, Verdict
from ..storage.queues.approvals import Approval

NOTHING_WAITS = "No call is waiting for that answer. It may have been answered already."
OTHERS_TURN = "I am waiting for someone else to approve a call. Please send this again once they have answered."
EXPIRED = "Nobody approved it in time."
_ANSWER = re.compile(r"\s*/(approve|deny)(?:\s+([0-9a-f]{8}))?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def is_typed_verdict(message: Inbound) -> bool:
    is_typed = message.origin.cause == "user" and message.need_reply and not (message.aside or message.verdict)
    return is_typed and bool(_ANSWER.fullmatch(message.text))


def bind(message: Inbound, pending: Sequence[Approval], may_answer: Callable[[Origin, Origin], bool]) -> Inbound | str:
    """The message as the verdict on one call, or the reason why it is none."""
    match = _ANSWER.fullmatch(message.text)
    assert match
    approves, code, rest = match[1].lower() == "approve", match[2], (match[3] or "").strip()
    if approves and rest:
        return "Send /approve by itself. To change the call, /deny it and say how."
    if not (named := [each for each in pending if not code or each.code == code.lower()]):
        return NOTHING_WAITS
    if not (open_to_them := [each for each in named if may_answer(message.origin, each.message.origin)]):
        return "Only the person who asked, or an owner, may answer that."
    if len(open_to_them) > 1:
        listed = "\n\n".join(f"{each.code}: {each.question}" for each in open_to_them)
        return f"Several calls are waiting. Put a call's code after the command.\n\n{listed}"
    (approval,) = open_to_them
    is_late = message.sent_at.timestamp() > approval.expires_at
    verdict = Verdict(approval.code, False, EXPIRED) if is_late else Verdict(approval.code, approves, rest)
    return replace(message, aside=approval.message.aside, verdict=verdict)


def expiry_of(approval: Approval) -> Inbound:
    return _ours(approval, "expire", Verdict(approval.code, False, EXPIRED))


def withdrawal_of(approval: Approval) -> Inbound:
    return _ours(approval, "withdraw", Verdict(approval.code, False, "The turn was stopped.", ends_turn=True))


def supersedes(message: Inbound, approval: Approval) -> bool:
    """The asker has moved on. Anyone else's message, and a job's, waits."""
    origin = message.origin
    return origin.cause == "user" and message.need_reply and origin.person == approval.message.origin.person


def _ours(approval: Approval, kind: str, verdict: Verdict) -> Inbound:
    paused = approval.message
    return Inbound(
        paused.origin, "", id=f"{kind}:{approval.turn_id}:{approval.code}", aside=paused.aside, verdict=verdict
    )
