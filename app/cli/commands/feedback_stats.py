"""`vikingbot feedback-stats`: how answers were received, from the session files."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import ConfigOption
from .reports import print_json, print_table, reading_transcripts

if TYPE_CHECKING:
    from ....storage.sessions.feedback_stats import Tally

COLUMNS = {
    "responses_total": "Responses",
    "feedback_total": "Feedback",
    "feedback_coverage": "Coverage",
    "thumbs_up_rate": "Thumbs up",
    "thumbs_down_rate": "Thumbs down",
    "reask_rate": "Reasked",
    "one_turn_resolution_rate": "Resolved",
}


class Output(StrEnum):
    JSON = "json"
    TABLE = "table"


def _time(text: str) -> datetime:
    from ....storage.sessions.transcript_lines import moment

    if parsed := moment(text):
        return parsed
    raise typer.BadParameter("Give an ISO time, such as 2026-03-01 or 2026-03-01T09:30:00+01:00.")


def _metric(name: str) -> str:
    from ....storage.sessions.feedback_stats import METRICS

    if name not in METRICS:
        raise typer.BadParameter(f"Choose one of {', '.join(METRICS)}.")
    return name


Bound = Annotated[datetime | None, typer.Option(parser=_time, metavar="TIME", help="An inclusive ISO time.")]


def feedback_stats(
    config: ConfigOption = None,
    channel: Annotated[str | None, typer.Option(help="Only this channel, such as cli__default.")] = None,
    session: Annotated[str | None, typer.Option(help="Only the session with this full key.")] = None,
    updated_since: Bound = None,
    updated_until: Bound = None,
    sort_by: Annotated[str, typer.Option(callback=_metric, help="The metric that ranks channels.")] = "responses_total",
    top_n: Annotated[int | None, typer.Option(min=1, help="Show at most this many channels.")] = None,
    sessions: Annotated[bool, typer.Option("--sessions", help="Add a row for each session, newest first.")] = False,
    session_limit: Annotated[int | None, typer.Option(min=1, help="Show at most this many sessions.")] = None,
    output: Annotated[Output, typer.Option(case_sensitive=False, help="The format.")] = Output.JSON,
) -> None:
    """Add up feedback and the outcomes of answers."""
    from ....storage.sessions.feedback_stats import metrics, tallies

    with reading_transcripts(config) as transcripts:
        keys = [k for k in transcripts.sessions() if channel in (None, k.channel_key()) and session in (None, str(k))]
        found = [*tallies(transcripts, keys, updated_since, updated_until)]
    report: dict[str, Any] = {
        "summary": {"sessions_scanned": len(found)} | metrics(found),
        "channels": dict(_channel_rows(found, sort_by)[:top_n]),
    }
    if sessions:
        report["sessions"] = _session_rows(found)[:session_limit]
    (print_json if output is Output.JSON else _print_tables)(report)


def _channel_rows(found: list["Tally"], sort_by: str) -> list[tuple[str, dict[str, float]]]:
    from ....storage.sessions.feedback_stats import metrics

    channels: dict[str, list[Tally]] = {}
    for tally in found:
        channels.setdefault(tally.key.channel_key(), []).append(tally)
    rows = [(channel, metrics(members)) for channel, members in channels.items()]
    return sorted(rows, key=lambda row: (-row[1][sort_by], row[0]))


def _session_rows(found: list["Tally"]) -> list[dict[str, Any]]:
    from ....storage.sessions.feedback_stats import metrics
    from ....storage.sessions.transcript_lines import timestamp

    rows = [
        {
            "session_key": str(tally.key),
            "channel": tally.key.channel_key(),
            "updated_at": tally.updated_at and timestamp(tally.updated_at),
            **metrics([tally]),
        }
        for tally in found
    ]
    return sorted(rows, key=lambda row: row["updated_at"] or "", reverse=True)


def _print_tables(report: dict[str, Any]) -> None:
    print_table(("Metric", "Value"), [(name, _shown(value)) for name, value in report["summary"].items()])
    sessions = {row["session_key"]: row for row in report.get("sessions", ())}
    for title, rows in (("Channel", report["channels"]), ("Session", sessions)):
        if rows:
            print()
            cells = [(name, *(_shown(row[metric]) for metric in COLUMNS)) for name, row in rows.items()]
            print_table((title, *COLUMNS.values()), cells)


def _shown(value: float) -> str:
    return f"{value:.1%}" if isinstance(value, float) else str(value)
