"""One session's waiting requests. The first of them is the one that runs."""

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
    """Messages that are being stored and will join `submissions`."""
    stop: Stop = field(default_factory=Stop)
    steerable: bool = False
    worker: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.worker or self.arriving)

    def add(self, submission: Submission) -> None:
        self.submissions.append(submission)
        self.submissions.sort(
            key=lambda queued: (not isinstance(queued.request, ApprovalAnswer), queued.entry.position)
        )

    def steering(self, opening: Submission) -> list[Submission]:
        """The messages that ask to join the turn which `opening` began."""
        return [
            submission
            for submission in self.submissions
            if submission.entry.steers and submission is not opening and _may_join(submission, opening)
        ]


def _may_join(submission: Submission, opening: Submission) -> bool:
    """A platform's message joins only its sender's turn in the same thread, since a turn has one person's rights."""
    new, running = submission.request, opening.request
    if isinstance(running, Note):
        return False
    return not new.deliver or (running.deliver and _voice(new.origin) == _voice(running.origin))


def _voice(origin: Origin) -> tuple[object, ...]:
    return origin.cause, origin.sender_id, origin.metadata.get("thread")
