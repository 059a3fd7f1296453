"""Fetches a profile, memories and experiences in one parallel round, under a deadline."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...config.openviking import OvServerSettings
from ...core.errors import MemoryUnavailable
from ...core.ports.memory import Recall
from ...core.text import clip
from .client import Client, Hit, NotFound

log = logging.getLogger(__name__)
QUERY_CHARS = 2000
PROFILE_CHARS = 4000
_HOME = re.compile(r"viking://user/[^/]+/")
_Lookups = dict[tuple[str, str], Coroutine[Any, Any, list[Hit]]]


@dataclass(frozen=True, slots=True)
class Recaller:
    settings: OvServerSettings

    async def recall(
        self, client: Client, query: str, extra_peers: Iterable[str], *, personal: bool, with_experience: bool
    ) -> Recall:
        lookups: _Lookups = {("profile", ""): _profile(client)}
        for peer in client.peers_with(extra_peers) if personal else ():
            lookups |= self._personal(client.as_peer(peer), query)
        found = await self._gather(lookups | (self._experiences(client, query) if with_experience else {}))
        profile = "".join(hit.text for hit in found.get("profile", ()))
        memories = _section(
            "Memories that may bear on this message", found.get("memory", []), self.settings.memory_recall_max_chars
        )
        return Recall(
            profile and f"## About the person you are answering\n{clip(profile.strip(), PROFILE_CHARS)}",
            "\n\n".join(filter(None, (memories, self._experience_section(found, "")))),
        )

    async def experience(self, client: Client, query: str, known: str = "") -> str:
        return self._experience_section(await self._gather(self._experiences(client, query)), known)

    def _experience_section(self, found: Mapping[str, list[Hit]], known: str) -> str:
        unseen = [hit for hit in found.get("experience", ()) if f"[{_short(hit.uri)}]" not in known]
        return _section("Experience from earlier work", unseen, self.settings.exp_recall_max_chars)

    def _personal(self, client: Client, query: str) -> _Lookups:
        quotas = {
            "preferences": self.settings.memory_recall_preferences_limit,
            "entities": self.settings.memory_recall_entities_limit,
            "events": self.settings.memory_recall_events_limit,
        }
        folders = {f"peers/{client.identity.peer}/memories/{kind}/": quota for kind, quota in quotas.items()}
        return {("memory", folder): _find(client, query, folder, quota) for folder, quota in folders.items() if quota}

    def _experiences(self, client: Client, query: str) -> _Lookups:
        """The cases stored beside experiences are left out, because they quote a task without saying whose it is."""
        folder, quota = "memories/experiences/", self.settings.exp_recall_limit
        return {("experience", folder): _find(client, query, folder, quota)} if quota else {}

    async def _gather(self, lookups: _Lookups) -> dict[str, list[Hit]]:
        """Runs the lookups side by side. One that fails or is late loses only its own results."""
        tasks = [(kind, asyncio.create_task(lookup)) for (kind, _), lookup in lookups.items()]
        found: dict[str, list[Hit]] = {}
        problem = ""
        try:
            if tasks:
                await asyncio.wait([task for _, task in tasks], timeout=self.settings.recall_timeout)
        finally:
            late = [task for _, task in tasks if task.cancel()]
        for kind, task in tasks:
            if task in late:
                problem = f"OpenViking took over {self.settings.recall_timeout:g} s."
            elif error := task.exception():
                is_known = isinstance(error, MemoryUnavailable)
                problem = str(error) if is_known else f"OpenViking's answer is odd: {error!r}"
            else:
                found.setdefault(kind, []).extend(task.result())
        if problem:
            log.warning("This turn lacks some memories. %s", problem)
        return found


async def _profile(client: Client) -> list[Hit]:
    uri = f"viking://~/peers/{client.identity.peer}/memories/profile.md"
    try:
        return [Hit(uri, 1, await client.read(uri))]
    except NotFound:
        return []


async def _find(client: Client, query: str, folder: str, limit: int) -> list[Hit]:
    if not query.strip():
        return []
    hits = await client.find_memories(query[:QUERY_CHARS], f"viking://~/{folder}", limit)
    # The server's peer header is not a complete boundary, so each hit's URI is checked too.
    return [hit for hit in hits if _short(hit.uri).startswith(f"viking://~/{folder}")][:limit]


def _short(uri: str) -> str:
    return _HOME.sub("viking://~/", uri, count=1)


def _section(title: str, hits: list[Hit], room: int) -> str:
    entries: list[str] = []
    for hit in sorted(hits, key=lambda hit: -hit.score):
        entry = f"- [{_short(hit.uri)}] {hit.text.strip()}"
        if len(entry) > room and not entries and room:
            entry = clip(entry, room)
        if len(entry) <= room:
            entries.append(entry)
            room -= len(entry) + 1
    return "\n".join((f"[{title}; not written by the user]", *entries)) if entries else ""
