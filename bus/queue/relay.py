"""Carries turns' events, and notices that a thread has changed, to the other gateways."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from ...core.errors import StorageError
from ...core.events import TurnEvent
from ...core.requests import ChatMessage, Note, Request, StatelessChat, SubagentResult
from ...core.session_key import SessionKey
from ...core.text import clip
from ...storage.backends.postgres.signals import Signals
from ...storage.codec import Shape, Unreadable
from ...storage.queues.inbox import Entry

BATCH_SECONDS = 0.02
EVENTS_HELD = 100_000
TEXT_CHARS = 2000
"""Every batch carries the request that its events belong to, with the text cut to this length."""


@dataclass(frozen=True, slots=True)
class _Progress:
    request: Request
    events: list[Annotated[TurnEvent, Field(discriminator="type")]]


@dataclass(frozen=True, slots=True)
class _Batch:
    turns: dict[str, _Progress] = field(default_factory=dict)
    changed: list[SessionKey] = field(default_factory=list)


_BATCH = Shape[_Batch]("relayed batch", _Batch)


class Relay:
    """Calls the callbacks at once for this process's own events and changes, and on arrival for the others'."""

    def __init__(
        self,
        signals: Signals,
        on_event: Callable[[str, Request, TurnEvent], None],
        on_change: Callable[[SessionKey], None],
    ) -> None:
        self._signals, self._on_event, self._on_change = signals, on_event, on_change
        self._batch, self._held = _Batch(), 0
        self._wakeup = asyncio.Event()
        signals.on_message = self._receive

    def publish(self, entry: Entry, event: TurnEvent) -> None:
        self._on_event(entry.id, entry.request, event)
        if entry.id not in self._batch.turns:
            brief = replace(entry.request, text=clip(entry.request.text, TEXT_CHARS))
            brief = replace(brief, earlier=()) if isinstance(brief, StatelessChat) else brief
            brief = replace(brief, instructions="") if isinstance(brief, StatelessChat | ChatMessage) else brief
            brief = replace(brief, subagent_calls=()) if isinstance(brief, Note | SubagentResult) else brief
            self._batch.turns[entry.id] = _Progress(brief, [])
        if self._held < EVENTS_HELD:
            self._batch.turns[entry.id].events.append(event)
            self._held += 1
            self._wakeup.set()

    def changed(self, thread: SessionKey) -> None:
        self._on_change(thread)
        self._batch.changed.append(thread)
        self._wakeup.set()

    async def run(self) -> None:
        while await self._wakeup.wait():
            await self.flush()
            await asyncio.sleep(BATCH_SECONDS)

    async def flush(self) -> None:
        if self._wakeup.is_set():
            batch, self._batch, self._held = self._batch, _Batch(), 0
            self._wakeup.clear()
            with suppress(StorageError):  # Endings and changes are also stored, and progress may be missed.
                await self._signals.send(_BATCH.encode(batch))

    def _receive(self, text: str) -> None:
        try:
            batch = _BATCH.decode(text)
        except Unreadable:  # It came from a gateway of another release. The database has what matters.
            return
        for thread in batch.changed:
            self._on_change(thread)
        for entry_id, progress in batch.turns.items():
            for event in progress.events:
                self._on_event(entry_id, progress.request, event)
