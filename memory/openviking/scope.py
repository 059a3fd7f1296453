"""What one sender may see on the server. Its peer header is no boundary, so every tool asks here."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from ...core.errors import ToolFailure
from ...core.text import clip
from .client import Client, peer_id
from .recall import EXTRA_PEERS

SCHEME = "viking://"
URI_CHARS = 2048
Parts = tuple[str, ...]
# Whatever a server might decode, trim or cut into another path.
_AMBIGUOUS = re.compile(r"[\\?\x00-\x1f\x7f\ud800-\udfff]|%[0-9a-fA-F]{2}|//|(^|/)[\s.]+($|[/#;])")


@dataclass(frozen=True, slots=True)
class MemoryScope:
    """A file or folder that may be seen with everything below it."""

    parts: Parts
    peer: str | None = None
    """Whose it is. None if everyone shares it."""

    @property
    def uri(self) -> str:
        return SCHEME + "/".join(self.parts)


@dataclass(frozen=True, slots=True)
class Scope:
    client: Client
    home: Parts
    roots: tuple[MemoryScope, ...]

    @classmethod
    def of(cls, client: Client, user_id: str, memory_peers: Iterable[str] = ()) -> Self:
        home = ("user", user_id)
        shared = [("resources",), ("agent", "skills")]
        shared += [(*home, "resources"), (*home, "skills"), (*home, "memories", "experiences")]
        peers = [*dict.fromkeys((str(client.identity.peer), *map(peer_id, memory_peers)))][: 1 + EXTRA_PEERS]
        return cls(
            client, home, (*(MemoryScope((*home, "peers", peer), peer) for peer in peers), *map(MemoryScope, shared))
        )

    def shared(self) -> Self:
        return replace(self, roots=tuple(root for root in self.roots if root.peer is None))

    def allows(self, uri: str) -> bool:
        """For what the server sends back."""
        return self._within(uri) is not None

    def place(self, uri: str) -> MemoryScope:
        """The same refusal whether or not the thing exists."""
        if place := self._within(uri):
            return place
        roots = ", ".join(root.uri for root in self.roots)
        raise ToolFailure(f"{clip(ascii(uri), 200)} is out of reach. Use a plain URI under one of: {roots}.")

    def expand(self, uri: str) -> list[MemoryScope]:
        """The place itself or, for a folder that also holds hidden things, the roots below it."""
        parts = self.parse(uri)
        below = [root for root in self.roots if parts is not None and _starts(root.parts, parts)]
        return below or [self.place(uri)]

    def destination(self, uri: str) -> MemoryScope:
        """Where a resource may be put: never among memories or skills, nor in another peer's folder."""
        place = self.place(uri)
        own = (*self.home, "peers", str(self.client.identity.peer))
        if any(_starts(place.parts[:-1], (*owner, "resources")) for owner in ((), self.home, own)):
            return place
        raise ToolFailure(
            f"`to` must be below viking://resources/, viking://~/resources/ or {MemoryScope(own).uri}/resources/."
        )

    def client_at(self, place: MemoryScope) -> Client:
        """The server shows a peer's folder only to that peer."""
        return replace(
            self.client, identity=replace(self.client.identity, peer=place.peer or self.client.identity.peer)
        )

    def parse(self, uri: str) -> Parts | None:
        """The segments, with `~` written out. None for anything but the one plain spelling."""
        path = uri.removeprefix(SCHEME)
        if len(uri) > URI_CHARS or (uri and path == uri) or _AMBIGUOUS.search(unicodedata.normalize("NFKC", path)):
            return None
        parts = tuple(path.removesuffix("/").split("/")) if path else ()
        return (*self.home, *parts[1:]) if parts[:1] == ("~",) else parts

    def _within(self, uri: str) -> MemoryScope | None:
        parts = self.parse(uri) or ()
        return next((MemoryScope(parts, root.peer) for root in self.roots if _starts(parts, root.parts)), None)


def _starts(parts: Parts, prefix: Parts) -> bool:
    return parts[: len(prefix)] == prefix
