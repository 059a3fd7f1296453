"""Background commands are recorded, so that a session hears of those that ended with their process."""

from typing import Protocol

from ..requests import Request
from ..session_key import SessionKey


class CommandRecords(Protocol):
    """Every method may raise `StorageError`."""

    async def add(self, notice: Request) -> None:
        """Records a command under the id of the notice that its session gets if this process ends first."""
        ...

    async def has(self, notice_id: str) -> bool: ...

    async def remove(self, notice_id: str) -> None: ...

    async def remove_session(self, key: SessionKey) -> None: ...

    async def orphans(self, only: SessionKey | None) -> list[Request]:
        """Lists the notices of processes that have ended, for one session or for all."""
        ...
