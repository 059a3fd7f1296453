"""Keeps together the pieces into which a platform cut a long paste. The session's queue gives them one turn."""

from dataclasses import replace
from time import monotonic

from ...bus.queue.backlog import PIECE_CHARS, PIECE_GAP_SECONDS
from .adapter import Incoming


class Pastes:
    def __init__(self) -> None:
        self._last: dict[tuple[str, str], tuple[float, Incoming]] = {}

    def continued(self, incoming: Incoming) -> Incoming:
        """Only the first piece mentions the agent, and each piece may begin a thread, so the rest follow the first."""
        now, speaker = monotonic(), (incoming.chat_id, incoming.sender_id)
        self._last = {who: last for who, last in self._last.items() if now - last[0] < PIECE_GAP_SECONDS}
        if last := self._last.pop(speaker, None):
            route = last[1].route
            if incoming.starts_thread or incoming.route.get("thread") == route.get("thread"):
                incoming = replace(incoming, addressed=True, route=route if incoming.starts_thread else incoming.route)
        if incoming.addressed and len(incoming.text) >= PIECE_CHARS:
            self._last[speaker] = now, incoming
        return incoming
