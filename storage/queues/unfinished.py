"""Lists the work that waits or runs in any process, oldest first, for an operator to look at."""

from dataclasses import dataclass

from ...core.requests import Request, ScheduledPrompt, SubagentTask
from ..backends.database import Connection, Database
from .approvals import APPROVAL, Approval
from .inbox import REQUEST
from .quarantine import Quarantining


@dataclass(frozen=True, slots=True)
class Unfinished:
    approvals: list[Approval]
    held_reminders: list[ScheduledPrompt]
    """These are due, and wait until their chat's approval or question is answered."""
    subagents: list[SubagentTask]


async def unfinished_work(database: Database, limit: int) -> Unfinished:
    def requests(db: Connection, kind: str, condition: str) -> list[Request]:
        # The pattern spares decoding every waiting message. In a message's own text the quotes would be escaped.
        query = f"SELECT message FROM inbox WHERE {condition} AND message LIKE ? ORDER BY position LIMIT ?"
        return [REQUEST.decode(body, db.data_folder) for (body,) in db.execute(query, (f'%"kind":"{kind}"%', limit))]

    def read(db: Connection) -> Unfinished:
        paused = db.execute("SELECT approval FROM approvals WHERE stopped = 0 ORDER BY expires_at LIMIT ?", (limit,))
        approvals = [APPROVAL.decode(body, db.data_folder) for (body,) in paused]
        held = requests(db, "scheduled", "attempts = 0 AND session IN (SELECT thread FROM approvals)")
        tasks = requests(db, "subagent_task", "session <> chat")
        return Unfinished(
            approvals,
            [each for each in held if isinstance(each, ScheduledPrompt)],
            [each for each in tasks if isinstance(each, SubagentTask)],
        )

    return await Quarantining(database).read(read)
