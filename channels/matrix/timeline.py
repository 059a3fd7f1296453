"""Finds what is new for the bot in one answer to `/sync`."""

import json
import logging

from ..chat.adapter import DeliveryDelayed, DeliveryFailed
from .api import Api, Json, text_at
from .reading import MESSAGE_TYPES

log = logging.getLogger(__name__)
PAGE_EVENTS = 50
MAX_MISSED_EVENTS = 5000
_NOTHING = {"types": []}
_STATE_TYPES = ("m.room.member", "m.room.encryption")
_TIMELINE = {"types": [*MESSAGE_TYPES, *_STATE_TYPES], "limit": PAGE_EVENTS}
_ROOM = {"timeline": _TIMELINE, "state": {"types": _STATE_TYPES, "lazy_load_members": True}}
SYNC_FILTER = json.dumps(
    {"presence": _NOTHING, "account_data": _NOTHING, "room": _ROOM | {"ephemeral": _NOTHING, "account_data": _NOTHING}}
)


def changes_state(update: Json) -> bool:
    timeline = update.get("timeline", {})
    in_timeline = any("state_key" in event for event in timeline.get("events", ()))
    return bool(in_timeline or timeline.get("limited") or update.get("state", {}).get("events"))


def invitation(update: Json, me: str) -> Json | None:
    events = update.get("invite_state", {}).get("events", ())
    return next((event for event in events if _membership(event, me) == "invite"), None)


async def new_messages(api: Api, me: str, room_id: str, timeline: Json, since: str) -> list[Json]:
    """Returns them oldest first. After downtime an answer has only the last few, so the rest are fetched."""
    events = timeline.get("events", [])[::-1]
    start = timeline.get("prev_batch") if timeline.get("limited") else None
    page = events
    while start and not any(_lets_in(event, me) for event in page):
        if len(events) >= MAX_MISSED_EVENTS:
            log.warning("Only the last %d missed events of the Matrix room %s are read.", len(events), room_id)
            break
        page, start = await _earlier(api, room_id, start, since)
        events += page
    # A room that the bot has just joined comes with its history, which was not written to the bot.
    count = next((index for index, event in enumerate(events) if _lets_in(event, me)), len(events))
    return [event for event in reversed(events[:count]) if event["sender"] != me and event["type"] in MESSAGE_TYPES]


async def _earlier(api: Api, room_id: str, start: str, since: str) -> tuple[list[Json], str | None]:
    query = {"from": start, "to": since, "dir": "b", "limit": PAGE_EVENTS, "filter": json.dumps(_TIMELINE)}
    try:
        page = await api.call("GET", "rooms", room_id, "messages", **query)
    except DeliveryDelayed:
        raise
    except DeliveryFailed as refusal:
        log.warning("Missed messages of the Matrix room %s cannot be fetched: %s", room_id, refusal)
        return [], None
    return page["chunk"], page.get("end") if page.get("end") != start else None


def _membership(event: Json, me: str) -> str:
    is_mine = event.get("type") == "m.room.member" and event.get("state_key") == me
    return text_at(event, "content", "membership") if is_mine else ""


def _lets_in(event: Json, me: str) -> bool:
    membership, before = _membership(event, me), text_at(event, "unsigned", "prev_content", "membership")
    return membership == "invite" or (membership == "join" and before not in ("invite", "join"))
