"""A caller's session ids as session keys, and back. Deleting a session moves its id to a new generation."""

import asyncio
import hashlib
from pathlib import Path
from typing import Self

from aiohttp import web

from ...core.errors import StorageError
from ...core.messages import new_id
from ...core.session_key import SessionKey
from ...storage.store import Store
from .bot_channels import BotChannel
from .callers import Caller
from .requests import check_id
from .wire import invalid

SESSION_PATH = "/bot/v1/sessions/{session_id:[^/]+}"
_MARKERS = ".openapi-session-generations"


def session_in_path(request: web.Request) -> str:
    try:
        return check_id(request.match_info["session_id"])
    except ValueError as error:
        raise invalid(("path", "session_id"), str(error)) from None


def plain_key(chat_id: str) -> SessionKey:
    return SessionKey("cli", "default", chat_id)


class SessionNames:
    """The markers are read once, so that naming a session costs a turn no trip to the disk."""

    def __init__(self, store: Store, folder: Path, generations: dict[str, str]) -> None:
        self._store, self._folder, self._generations = store, folder, generations
        self._deleting: dict[str, asyncio.Event] = {}

    @classmethod
    async def load(cls, store: Store) -> Self:
        folder = store.transcripts.folder / _MARKERS

        def read() -> dict[str, str]:
            return {path.stem: path.read_text("utf-8-sig", "replace").strip() for path in folder.glob("*.txt")}

        try:
            return cls(store, folder, await asyncio.to_thread(read))
        except OSError as error:
            raise StorageError(f"The markers of deleted sessions cannot be read: {error}") from error

    async def key(self, caller: Caller, session_id: str, channel: BotChannel | None = None) -> SessionKey:
        """Waits out a deletion. Hand the key to the bus before awaiting anything else, or another may begin."""
        name = f"{caller.scope}:{session_id}"
        if channel:
            return SessionKey("bot_api", channel.settings.id, name)
        while deleted := self._deleting.get(name):
            await deleted.wait()
        if self._without_generation(name) != name:
            raise invalid(("session_id",), "This id is the stored name of another session. Choose a different one.")
        return plain_key(self._with_generation(name))

    def session_id(self, key: SessionKey) -> str | None:
        """The id that leads to this key, or None if its generation is over."""
        name = self._without_generation(key.chat_id)
        return name.partition(":")[2] if self._with_generation(name) == key.chat_id else None

    async def delete(self, key: SessionKey) -> bool:
        """Erase an idle session, if it exists. Requests for it wait meanwhile."""
        name = self._without_generation(key.chat_id)
        self._deleting[name] = asyncio.Event()
        try:
            if not await self._store.sessions.find(key):
                return False
            await self._store.sessions.erase(key)
            marker, generation = _digest(name), new_id()
            await self._store.database.call(lambda: self._write_marker(marker, generation))
            self._generations[marker] = generation
            return True
        finally:
            self._deleting.pop(name).set()

    def _with_generation(self, name: str) -> str:
        generation = self._generations.get(_digest(name))
        return f"{name}:{generation}" if generation else name

    def _without_generation(self, chat_id: str) -> str:
        name, _, suffix = chat_id.rpartition(":")
        return name if suffix and self._generations.get(_digest(name)) == suffix else chat_id

    def _write_marker(self, marker: str, generation: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / f"{marker}.tmp"
        draft.write_text(generation)
        draft.replace(draft.with_suffix(".txt"))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
