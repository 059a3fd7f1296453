"""An accepted message on its way to an answer."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

from langchain_core.messages import HumanMessage

from ..core.events import Listener, TurnEnded, TurnEvent
from ..core.history import Notes, noted
from ..core.messages import Origin
from ..core.tool import MemoryIdentity
from ..storage.queues.inbox import Entry

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Submission:
    entry: Entry
    listeners: Sequence[Listener] = ()
    openviking: MemoryIdentity | None = None
    attempt: int = 0
    """How many processes have begun its turn, this one included."""
    setbacks: int = 0
    """How often storage has failed under it in this process."""
    _end: asyncio.Future[TurnEnded] = field(default_factory=asyncio.Future)

    async def ended(self) -> TurnEnded:
        """How the turn ended. Giving up on the wait does not touch the turn."""
        return await asyncio.shield(self._end)

    @property
    def origin(self) -> Origin:
        return self.entry.message.origin

    def when_ended(self, callback: Callable[[], None]) -> None:
        self._end.add_done_callback(lambda _: callback())

    def emit(self, event: TurnEvent) -> None:
        for listener in self.listeners:
            try:
                listener(event)
            except Exception:
                log.exception("A listener failed; the turn goes on")

    def end(self, ended: TurnEnded) -> None:
        if not self._end.done():
            self._end.set_result(ended)
            self.emit(ended)

    def end_as_repeat(self) -> None:
        """Its id was accepted before. Only the first listener, the submitter's, is told."""
        self.listeners = self.listeners[:1]
        self.end(TurnEnded("answered"))

    def as_opening(self, quiet: bool) -> HumanMessage:
        return self._as_message({"quiet": True} if quiet else {})

    @cached_property
    def as_steering(self) -> HumanMessage:
        return self._as_message({"steered": True})

    def _as_message(self, facts: Notes) -> HumanMessage:
        message, origin = self.entry.message, self.entry.message.origin
        facts["at"], facts["sender_id"] = message.sent_at.isoformat(), origin.sender_id
        if origin.cause == "subagent":
            facts["sender_id"] = "subagent"
        if origin.sender_name and origin.cause == "user":
            facts["sender_name"] = origin.sender_name
        if origin.cause != "user":
            facts["cause"] = origin.cause
        if message.attachments:
            facts["attachments"] = [*map(asdict, message.attachments)]
        return HumanMessage(message.text, id=self.entry.id, response_metadata=noted(**facts))
