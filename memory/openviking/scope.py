"""Decides what one sender may see on the server. Every tool asks here, as the peer header does not enforce it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from ...core.errors import ToolFailure
from ...core.text import clip
from .client import Client

SCHEME = "viking://"
URI_CHARS = 2048
Parts = tuple[str, ...]
# This matches whatever a server might decode, trim or cut into another path.
_AMBIGUOUS = re.compile(r"[\\?\x00-\x1f\x7f\ud800-\udfff]|%[0-9a-fA-F]{2}|//|(^|/)[\s.]+($|[/#;])")


@dataclass(frozen=True, slots=True)
class Location:
    """A file or folder that may be seen with everything below it."""

    parts: Parts
    peer: str | None = None
    """It names the peer who owns the location, and is None if everyone shares it."""

    @property
    def uri(self) -> str:
        return SCHEME + "/".join(self.parts)


@dataclass(frozen=True, slots=True)
class MemoryScope:
    client: Client
    home: Parts
    roots: tuple[Location, ...]

    @classmethod
    def of(cls, client: Client, user_id: str, memory_peers: Iterable[str] = ()) -> Self:
        home = ("user", user_id)
        shared = [("resources",), ("agent", "skills")]
        shared += [(*home, "resources"), (*home, "skills"), (*home, "memories", "experiences")]
        personal = [Location((*home, "peers", peer), peer) for peer in client.peers_with(memory_peers)]
        return cls(client, home, (*personal, *map(Location, shared)))

    def shared(self) -> Self:
        return replace(self, roots=tuple(root for root in self.roots if root.peer is None))

    def allows(self, uri: str) -> bool:
        """Tells whether the sender may see this URI, as when the server has returned it."""
        return self._within(uri) is not None

    def locate(self, uri: str) -> Location:
        """Returns the URI's location, or refuses it in the same words whether or not it exists."""
        if location := self._within(uri):
            return location
        roots = ", ".join(root.uri for root in self.roots)
        raise ToolFailure(f"{clip(ascii(uri), 200)} is out of reach. Use a plain URI under one of: {roots}.")

    def expand(self, uri: str) -> list[Location]:
        """Returns the URI's location or, for a folder that also holds hidden things, the roots below it."""
        parts = self.parse(uri)
        below = [root for root in self.roots if parts is not None and _starts(root.parts, parts)]
        return below or [self.locate(uri)]

    def destination(self, uri: str) -> Location:
        """Checks where a resource is to be put: never among memories or skills, nor in another peer's folder."""
        location = self.locate(uri)
        own = (*self.home, "peers", str(self.client.identity.peer))
        if any(_starts(location.parts[:-1], (*owner, "resources")) for owner in ((), self.home, own)):
            return location
        raise ToolFailure(
            f"`to` must be below viking://resources/, viking://~/resources/ or {Location(own).uri}/resources/."
        )

    def client_at(self, location: Location) -> Client:
        """The server shows a peer's folder only to that peer."""
        return self.client.as_peer(location.peer) if location.peer else self.client

    def parse(self, uri: str) -> Parts | None:
        """Returns the URI's segments with `~` written out, or None unless it is spelt in the one plain way."""
        path = uri.removeprefix(SCHEME)
        if len(uri) > URI_CHARS or (uri and path == uri) or _AMBIGUOUS.search(unicodedata.normalize("NFKC", path)):
            return None
        parts = tuple(path.removesuffix("/").split("/")) if path else ()
        return (*self.home, *parts[1:]) if parts[:1] == ("~",) else parts

    def _within(self, uri: str) -> Location | None:
        parts = self.parse(uri) or ()
        return next((Location(parts, root.peer) for root in self.roots if _starts(parts, root.parts)), None)


def _starts(parts: Parts, prefix: Parts) -> bool:
    return parts[: len(prefix)] == prefix
