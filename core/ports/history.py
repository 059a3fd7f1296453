"""A session that has no checkpoint reads its earlier messages through this protocol."""

from typing import Protocol

from langchain_core.messages import BaseMessage

from ..session_key import SessionKey


class History(Protocol):
    async def recent(self, key: SessionKey, count: int) -> list[BaseMessage]: ...
