"""Adds up feedback and outcomes over the transcripts. It does blocking I/O: call it from a thread."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from ...core.session_key import SessionKey
from .outcomes import feedback_events, outcomes
from .transcript_lines import Line
from .transcripts import Transcripts

_LABELS = ("positive_feedback", "negative_feedback", "reasked", "resolved", "follow_up_without_feedback")
COUNTS = (
    "responses_total",
    "tracked_responses_total",
    "responses_with_feedback",
    "feedback_total",
    "thumb_up_total",
    "thumb_down_total",
    "outcomes_total",
    *(f"{label}_total" for label in _LABELS),
)
RATES = {
    "feedback_coverage": (["responses_with_feedback"], "tracked_responses_total"),
    "thumbs_up_rate": (["thumb_up_total"], "feedback_total"),
    "thumbs_down_rate": (["thumb_down_total"], "feedback_total"),
    "positive_feedback_rate": (["positive_feedback_total"], "tracked_responses_total"),
    "negative_feedback_rate": (["negative_feedback_total"], "tracked_responses_total"),
    "reask_rate": (["reasked_total"], "tracked_responses_total"),
    "one_turn_resolution_rate": (["resolved_total", "positive_feedback_total"], "tracked_responses_total"),
}
"""Each rate is a sum of counts, divided by another count."""
METRICS = (*COUNTS, *RATES)


@dataclass(frozen=True, slots=True)
class Tally:
    key: SessionKey
    updated_at: datetime | None
    counts: Counter[str]


def tallies(
    transcripts: Transcripts, keys: Iterable[SessionKey], since: datetime | None = None, until: datetime | None = None
) -> Iterator[Tally]:
    """Yields a tally for each of these sessions that was last updated within the bounds."""
    archives = transcripts.archives()
    for key in keys:
        transcript = transcripts.read(key)
        at = transcript.updated_at
        if (since and not (at and since <= at)) or (until and not (at and at <= until)):
            continue
        # `/new` leaves the metadata in the live file, so an archive adds only its messages.
        closed = (transcripts.read_file(path).lines for path in archives.get(transcripts.path(key), ()))
        yield Tally(key, at, _count(transcript.metadata, chain(closed, [transcript.lines])))


def metrics(sessions: Iterable[Tally]) -> dict[str, float]:
    counts = sum((session.counts for session in sessions), Counter[str]())
    rates = {
        name: round(sum(counts[part] for part in parts) / counts[whole], 4) if counts[whole] else 0.0
        for name, (parts, whole) in RATES.items()
    }
    return {name: counts[name] for name in COUNTS} | rates


def _count(metadata: Line, conversations: Iterable[list[Line]]) -> Counter[str]:
    events, labels = feedback_events(metadata), outcomes(metadata, conversations)
    rated = {event["response_id"] for event in events}
    judged = {response for response, label in labels.items() if label}
    return Counter(
        responses_total=len(labels),
        tracked_responses_total=len(rated | judged),
        responses_with_feedback=len(rated),
        feedback_total=len(events),
        thumb_up_total=sum(event.get("feedback_type") == "thumb_up" for event in events),
        thumb_down_total=sum(event.get("feedback_type") == "thumb_down" for event in events),
        outcomes_total=len(judged),
    ) + Counter(f"{label}_total" for label in labels.values() if label in _LABELS)
