"""Keeps what the model had written when its turn was stopped or failed. The log shows it, and the model never does."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage

from ..core.events import ContentDelta, Iteration, ReasoningDelta, TurnEvent
from ..core.history import replies


class UnfinishedReply:
    def __init__(self) -> None:
        self.kept: tuple[int, AIMessage] | None = None
        self._number, self._text, self._reasoning = 0, list[str](), list[str]()

    def observe(self, event: TurnEvent) -> None:
        if isinstance(event, ContentDelta):
            self._text.append(event.text)
        elif isinstance(event, ReasoningDelta):
            self._reasoning.append(event.text)
        elif isinstance(event, Iteration):
            self._number, self._text, self._reasoning = event.number, [], []

    def keep_after(self, turn: Sequence[BaseMessage]) -> None:
        """Keeps the reply, unless it is among these stored messages."""
        if self._number > len(replies(turn)) and (self._text or self._reasoning):
            reasoning = {"reasoning_content": "".join(self._reasoning)}
            self.kept = len(turn), AIMessage("".join(self._text), additional_kwargs=reasoning)
