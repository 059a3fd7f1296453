"""Tools that find things: search, list, grep, glob and diff_paths."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from fnmatch import fnmatchcase
from itertools import accumulate, groupby, takewhile
from typing import Any

import orjson
from pydantic import BaseModel, Field

from ...core.errors import ToolFailure
from ...core.text import clip
from ...core.tool import ToolContext
from .client import Client, Json, NotFound
from .scope import SCHEME, Location, MemoryScope, Parts

RESULT_CHARS = 7500
"""This is below the size at which the graph cuts a private result."""
EXCERPT_CHARS = 300
QUERY_CHARS = 4000
PATTERN_DEPTH = 16
HITS_PER_ROOT = 100
ENTRIES = 1000
LISTED = 200
"""This is more entries than a result has room for."""
GREP_DEPTH = 64
DIFF_PATHS = 50
DIFF_OFFSET = 100_000
_KINDS = ("memories", "resources", "skills")


class Search(BaseModel):
    """Search OpenViking's memories, resources and skills by meaning."""

    query: str = Field(min_length=1)
    target_uri: str | None = None
    min_score: float = 0.35
    limit: int = Field(10, ge=1)


class List(BaseModel):
    """List an OpenViking folder."""

    uri: str = SCHEME
    recursive: bool = False


class Grep(BaseModel):
    """Find lines in OpenViking by regex."""

    pattern: str
    uri: str = SCHEME
    case_insensitive: bool = False


class Glob(BaseModel):
    """Find OpenViking files by name, as in **/*.md."""

    pattern: str
    uri: str = ""


class DiffPaths(BaseModel):
    """List OpenViking files changed between snapshots. Without base, list all."""

    paths: list[str] = Field(min_length=1, max_length=DIFF_PATHS)
    head: str
    base: str | None = None
    offset: int = Field(0, ge=0, le=DIFF_OFFSET)
    limit: int = Field(100, ge=1, le=ENTRIES)


async def search(given: Search, scope: MemoryScope, _: ToolContext) -> str:
    limit = min(given.limit, HITS_PER_ROOT)
    body = {"query": given.query[:QUERY_CHARS], "limit": limit, "score_threshold": given.min_score}

    async def ask(client: Client, location: Location) -> list[Json]:
        found = await client.call("POST", "/search/find", json=body | {"target_uri": location.uri})
        return [
            {
                "kind": kind,
                "uri": hit["uri"],
                "abstract": clip(hit.get("abstract") or "", EXCERPT_CHARS),
                "is_leaf": hit.get("level") == 2,
                "score": round(hit["score"], 3),
            }
            for kind in _KINDS
            for hit in found.get(kind) or ()
        ]

    hits = sorted(await visible(scope, given.target_uri or "", ask), key=lambda hit: -hit["score"])
    shown = _fitting(hits)
    groups: dict[str, list[Json]] = {kind: [] for kind in _KINDS}
    for hit in shown:
        group = groups[hit.pop("kind")]
        group.append({"index": len(group) + 1} | hit)
    return as_json({"count": len(shown), **groups} | ({"left_out": n} if (n := len(hits) - len(shown)) else {}))


async def list_folder(given: List, scope: MemoryScope, _: ToolContext) -> str:
    if given.recursive or scope.allows(given.uri):
        found = await entries(scope, given.uri, given.recursive)
    else:
        found = [
            {"name": root.parts[-1], "size": 0, "uri": root.uri, "isDir": True} for root in scope.expand(given.uri)
        ]
    lines = [as_json({name: entry[name] for name in ("name", "size", "uri", "isDir")}) for entry in found]
    return _page(lines) or "The folder is empty."


async def entries(scope: MemoryScope, uri: str, recursive: bool, limit: int = LISTED) -> list[Json]:
    async def ask(client: Client, location: Location) -> list[Json]:
        # The server's own recursion stops three folders down, without saying so.
        found: list[Json] = []
        folders = [location.uri]
        while folders and len(found) < limit:
            params = {"uri": folders.pop(), "output": "original", "node_limit": limit - len(found)}
            listed = await client.call("GET", "/fs/ls", params=params)
            found += listed
            folders += [each["uri"] for each in listed if recursive and each["isDir"] and scope.allows(each["uri"])]
        return sorted(found, key=lambda entry: entry["uri"])

    return await visible(scope, uri, ask)


async def grep(given: Grep, scope: MemoryScope, _: ToolContext) -> str:
    body = {"pattern": _bounded(given.pattern), "case_insensitive": given.case_insensitive, "node_limit": ENTRIES}
    body["level_limit"] = GREP_DEPTH

    async def ask(client: Client, location: Location) -> list[Json]:
        return (await client.call("POST", "/search/grep", json=body | {"uri": location.uri}))["matches"]

    lines: list[str] = []
    for uri, matches in groupby(await visible(scope, given.uri, ask), key=lambda match: match["uri"]):
        lines += [uri, *(f"  {match['line']}: {clip(match['content'], EXCERPT_CHARS)}" for match in matches)]
    return _page(lines) or "No matches."


async def glob(given: Glob, scope: MemoryScope, _: ToolContext) -> str:
    steps = _bounded(given.pattern).split("/")
    if ".." in steps or not steps[0] or "://" in given.pattern or len(steps) > PATTERN_DEPTH:
        raise ToolFailure(f"The pattern must be relative to `uri`, without '..', and at most {PATTERN_DEPTH} deep.")
    depth = len(scope.parse(given.uri) or ())

    async def ask(client: Client, location: Location) -> list[Json]:
        found: set[str] = set()
        for pattern in {given.pattern, *_remainders(steps, location.parts[depth:])}:
            body = {"pattern": pattern, "uri": location.uri, "node_limit": ENTRIES}
            found.update((await client.call("POST", "/search/glob", json=body))["matches"])
        return [{"uri": uri} for uri in sorted(found)]

    uris = [match["uri"] for match in await visible(scope, given.uri, ask)]
    return _page([f"Found {len(uris)}{' or more' if len(uris) >= ENTRIES else ''}.", *uris])


def _remainders(steps: list[str], path: Parts) -> set[str]:
    """Returns what is left of a pattern once it has matched the folders down to a root."""
    reached = {0}
    for name in path:
        for index, step in enumerate(steps):
            if index in reached and step == "**":
                reached.add(index + 1)
        matching = (index for index, step in enumerate(steps) if index in reached and fnmatchcase(name, step))
        reached = {index + (steps[index] != "**") for index in matching}
    return {"/".join(steps[index:]) for index in reached} - {""}


async def diff_paths(given: DiffPaths, scope: MemoryScope, _: ToolContext) -> str:
    targets: dict[Client, set[str]] = {}
    for location in (location for path in given.paths for location in scope.expand(path)):
        targets.setdefault(scope.client_at(location), set()).add(location.uri)
    end = given.offset + given.limit
    changes: list[Json] = []
    for client, paths in targets.items():
        changes += await _changes(client, given, sorted(paths), end + 1)
    changes = sorted((change for change in changes if scope.allows(change["uri"])), key=lambda change: change["uri"])
    shown = _fitting(changes[given.offset : end])
    after = given.offset + len(shown)
    has_more = after < len(changes)
    return as_json({"changes": shown, "has_more": has_more, "next_offset": after if has_more else None})


async def _changes(client: Client, given: DiffPaths, paths: list[str], wanted: int) -> list[Json]:
    """Fetches changes from the first one on, because the pages of several peers are merged afterwards."""
    params = {"paths": paths, "to": given.head, "limit": min(wanted, ENTRIES)}
    params |= {"from": given.base} if given.base else {}
    changes: list[Json] = []
    for offset in range(0, wanted, ENTRIES):
        page = await client.call("GET", "/snapshot/diff-paths", params=params | {"offset": offset})
        changes += page["changes"]
        if not page["has_more"]:
            break
    return changes


async def visible(scope: MemoryScope, uri: str, ask: Callable[[Client, Location], Awaitable[list[Json]]]) -> list[Json]:
    """Asks at every location that `uri` stands for, and keeps what the sender may see."""

    async def at(location: Location) -> list[Json]:
        try:
            return await ask(scope.client_at(location), location)
        except NotFound:
            if location in scope.roots:  # Nothing has been put there yet.
                return []
            raise

    answers = await asyncio.gather(*map(at, scope.expand(uri)))
    return [item for answer in answers for item in answer if scope.allows(item["uri"])]


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def count_fitting(lines: Iterable[str], room: int = RESULT_CHARS) -> int:
    return sum(1 for _ in takewhile(lambda size: size <= room, accumulate(len(line) + 1 for line in lines)))


def _fitting(items: list[Json]) -> list[Json]:
    return items[: count_fitting(map(as_json, items))]


def _page(lines: list[str]) -> str:
    count = count_fitting(lines)
    return "\n".join(lines[:count]) + ("\n[There is more. Narrow the uri or pattern.]" if count < len(lines) else "")


def _bounded(pattern: str) -> str:
    if len(pattern) > QUERY_CHARS:
        raise ToolFailure(f"The pattern is over {QUERY_CHARS} characters. Shorten it.")
    return pattern
