"""Takes the buttons off a question once it is answered, withdrawn or expired."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from ...core.errors import StorageError
from ...core.messages import Origin, Outbound
from ...core.requests import ApprovalAnswer, Request
from ...storage.codec import Shape, Unreadable
from ...storage.store import Store
from .adapter import DeliveryDelayed, DeliveryFailed, Part
from .intake import describe_safely
from .writer import Writer

log = logging.getLogger(__name__)
CHECK_SECONDS = 15
"""A question that ended without a turn, as when its session was deleted, is noticed within this time."""
CALL_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Question:
    origin: Origin
    message_id: str
    code: str
    asked_by: str | None
    """It is the id of the request whose turn asked."""
    text: str
    source: str
    is_first: bool


_QUESTION = Shape[Question]("question", Question)


class Questions:
    """The questions that show buttons are stored, so that a restart leaves no buttons behind."""

    def __init__(self, writer: Writer, store: Store, account: str) -> None:
        self._writer, self._store, self._account = writer, store, f"questions:{account}"
        self._open: dict[str, Question] = {}
        self._answered: set[str] = set()
        self._changed = asyncio.Event()

    async def add(self, message: Outbound, message_id: str, part: Part) -> None:
        code = part.choices[0].command.split()[1]
        question = Question(
            message.origin, str(message_id), code, message.answers, part.text, part.source, part.is_first
        )
        self._open[message.id] = question
        with suppress(StorageError):  # The question has been sent, and a failure here would send it again.
            await self._store.held_events.add(self._account, {message.id: _QUESTION.encode(question)})
        self._changed.set()

    def observe(self, request: Request) -> None:
        """An approval stays stored until its turn ends, so the turn's first event is what tells of the answer."""
        if isinstance(request, ApprovalAnswer):
            for key, question in self._open.items():
                is_its_answer = (question.origin.key, question.code) == (request.origin.key, request.code)
                # A tool that asks twice uses one code, so the answer's own turn may have asked this one.
                if is_its_answer and question.asked_by != request.id and key not in self._answered:
                    self._answered.add(key)
                    self._changed.set()

    async def run(self) -> None:
        with suppress(StorageError):
            for key, stored in (await self._store.held_events.of(self._account)).items():
                with suppress(Unreadable):
                    self._open[key] = _QUESTION.decode(stored)
        while True:
            self._changed.clear()
            for key, question in [*self._open.items()]:
                with suppress(StorageError, DeliveryDelayed, TimeoutError):  # The next round tries again.
                    if key in self._answered or not await self._waits(question):
                        await self._close(key, question)
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS if self._open else None):
                    await self._changed.wait()

    async def _waits(self, question: Question) -> bool:
        return any(each.code == question.code for each in await self._store.approvals.of_session(question.origin.key))

    async def _close(self, key: str, question: Question) -> None:
        part = Part(question.text, question.source, is_first=question.is_first)
        try:
            async with asyncio.timeout(CALL_SECONDS):
                await self._writer.remove_buttons(question.origin, question.message_id, part)
        except (DeliveryDelayed, TimeoutError):
            raise
        except DeliveryFailed as failure:  # Someone may have deleted the message.
            log.debug("A question on %s keeps its buttons: %s", question.origin.key.type, failure)
        except Exception as error:  # noqa: BLE001 - A plugin may raise anything.
            log.error("A question on %s keeps its buttons: %s", question.origin.key.type, describe_safely(error))
        await self._store.held_events.remove(self._account, key)
        del self._open[key]
        self._answered.discard(key)
