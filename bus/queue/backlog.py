"""Holds one session's waiting requests. The first of them is the one that runs."""

import asyncio
from dataclasses import dataclass, field

from ...core.messages import Origin
from ...core.requests import ApprovalAnswer, Note
from ...core.stop import Stop
from ..submission import Submission


@dataclass(eq=False)
class SessionBacklog:
    submissions: list[Submission] = field(default_factory=list)
    arriving: int = 0
    """Counts the messages that are being stored and will join `submissions`."""
    serving: Submission | None = None
    stop: Stop = field(default_factory=Stop)
    """It belongs to the submission that is being served, and to no other."""
    steerable: bool = False
    worker: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.worker or self.arriving)

    def add(self, submission: Submission) -> None:
        self.submissions.append(submission)
        self.submissions.sort(key=lambda each: (not isinstance(each.request, ApprovalAnswer), each.entry.position))

    def steering(self, opening: Submission) -> list[Submission]:
        """Lists the messages that ask to join the turn which `opening` began."""
        return [each for each in self.submissions if each.entry.steers and _may_join(each, opening)]


def _may_join(submission: Submission, opening: Submission) -> bool:
    """A platform's message joins only its sender's turn in the same thread, since a turn has one person's rights."""
    new, running = submission.request, opening.request
    if submission is opening or isinstance(running, Note):
        return False
    if new.origin.agent != running.origin.agent:
        return False
    return not new.deliver or (running.deliver and _speaker(new.origin) == _speaker(running.origin))


def _speaker(origin: Origin) -> tuple[object, ...]:
    return origin.cause, origin.sender_id, origin.metadata.get("thread")
