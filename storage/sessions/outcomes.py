"""Judges how each answer was received, from feedback and from what its reader wrote next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from .transcript_lines import Line, from_a_person, moment, records_in

REASK_WINDOW = timedelta(minutes=10)


def feedback_events(metadata: Line) -> list[Line]:
    return [event for event in records_in(metadata, "feedback_events") if _about_a_response(event)]


def outcomes(metadata: Line, conversations: Iterable[Sequence[Line]]) -> dict[str, str | None]:
    """Labels every response that the session knows of. The label is None where nothing is left to judge by."""
    labels: dict[str, str | None] = dict.fromkeys(_by_response(metadata, "response_facts"))
    for response, record in _by_response(metadata, "response_outcomes").items():
        labels[response] = str(record.get("outcome_label"))
    latest = {event["response_id"]: event for event in feedback_events(metadata)}
    for lines in conversations:
        for answer, follow_up in _follow_ups(lines):
            labels[answer["response_id"]] = _implied(answer, follow_up, answer["response_id"] in latest)
    for response, event in latest.items():
        labels[response] = _stated(event) or labels.get(response)
    return labels


def _about_a_response(record: Line) -> bool:
    return isinstance(record.get("response_id"), str)


def _by_response(metadata: Line, name: str) -> dict[str, Line]:
    records = metadata.get(name)
    return {id_: each for id_, each in records.items() if isinstance(each, dict)} if isinstance(records, dict) else {}


def _follow_ups(lines: Sequence[Line]) -> Iterator[tuple[Line, Line | None]]:
    """Pairs each answer with the next message of the person who asked for it."""
    waiting: defaultdict[str, list[Line]] = defaultdict(list)
    for line in lines:
        answers = waiting[str(line.get("sender_id"))]
        if line["role"] == "assistant" and _about_a_response(line):
            answers.append(line)
        elif from_a_person(line):
            # A message that waited behind a turn was written before that turn's answer, so it is no reaction to it.
            seen = 0
            while seen < len(answers) and _delay(answers[seen], line) >= timedelta():
                yield answers[seen], line
                seen += 1
            del answers[:seen]
    yield from ((answer, None) for answers in waiting.values() for answer in answers)


def _delay(answer: Line, follow_up: Line) -> timedelta:
    answered, followed = moment(answer.get("timestamp")), moment(follow_up.get("timestamp"))
    return followed - answered if answered and followed else timedelta.max


def _implied(answer: Line, follow_up: Line | None, has_feedback: bool) -> str:
    if follow_up is None:
        return "resolved"
    if _delay(answer, follow_up) <= REASK_WINDOW:
        return "reasked"
    return "follow_up" if has_feedback else "follow_up_without_feedback"


def _stated(event: Line) -> str | None:
    match event:
        case {"feedback_type": "thumb_up"}:
            return "positive_feedback"
        case {"feedback_type": "thumb_down"}:
            return "negative_feedback"
        case {"feedback_score": int(score) | float(score)} if score:
            return "positive_feedback" if score > 0 else "negative_feedback"
        case _:
            return None
