"""Works out what a turn has changed, and which of those changes may be someone else's."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from math import inf

from .listing import SKIPPED, Entry, Listing, parents, same

_CLOCK_LAG_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Change:
    before: Entry | None
    after: Entry | None
    is_shared: bool = False
    """Someone else may have had a part in it, so it is never undone."""

    @property
    def is_of_folder(self) -> bool:
        return all(entry.is_folder for entry in (self.before, self.after) if entry)


@dataclass(slots=True)
class Record:
    """Holds all that one turn has changed, by path."""

    changes: dict[str, Change] = field(default_factory=dict)
    gap: str = ""
    """If some of the turn's changes could not be recorded, this says why."""

    def add(self, path: str, change: Change) -> None:
        if earlier := self.changes.get(path):
            if same(earlier.after, change.after):  # Two watches that overlap have seen the same change.
                return
            follows = same(change.before, earlier.after) or same(change.before, earlier.before)
            change = Change(earlier.before, change.after, earlier.is_shared or change.is_shared or not follows)
        self.changes[path] = change
        if same(change.before, change.after):
            del self.changes[path]


@dataclass(slots=True)
class Activity:
    """Is a stretch of time in which a turn may change these `paths`, or any path if they are None."""

    turn_id: str
    paths: Collection[str] | None
    began: float
    ended: float = inf

    def may_have_made(self, path: str, after: Entry | None) -> bool:
        if self.paths is not None:
            return path in self.paths
        # A deletion and a folder carry no time.
        return not (after and after.changed_at) or self.began - _CLOCK_LAG_SECONDS <= after.changed_at <= self.ended


def differences(before: Listing, after: Listing) -> Iterator[tuple[str, Entry | None, Entry | None]]:
    """Leaves out what either listing has skipped, so that a file which is no longer ignored does not count as new."""
    if before == after:
        return
    for path in before.keys() | after.keys():
        if not same(old := before.get(path), new := after.get(path)) and not any(
            SKIPPED in (before.get(each), after.get(each)) for each in (path, *parents(path))
        ):
            yield path, old, new
