"""Decides who is speaking, and whether anyone else can read the chat. When in doubt, a chat is a group."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from .messages import Origin
from .session_key import SessionKey

_HTTP_SCOPE = re.compile(r"([0-9a-f]{24}):")
# These are the scopes of callers without a memory server's key. One replaces the other, so they are the same caller.
_OPEN_SCOPES = ("5b565a33b80b75dc462328a6", "ef260e9aa3c673af240d17a2")
# On these platforms a sender's id means the same person to every bot.
_GLOBAL_IDS = ("telegram", "slack", "discord", "feishu", "email")
_UNKNOWN_SENDER = "user"


@dataclass(frozen=True, slots=True)
class Speaker:
    person: str
    """This is `person:<name>` if the operator has linked the sender's identity, and otherwise that identity."""
    identities: tuple[str, ...]
    """These are all the identities of the person, such as `telegram:12345` and `email:ann@example.org`."""
    in_private: bool
    """This is true only if nobody else reads the chat, so that what is the person's own may be shown in it."""


class People:
    """`links` gives the identities of each person by name, as `bot.agents.people` does."""

    def __init__(self, links: Mapping[str, Sequence[str]] | None = None) -> None:
        self._linked = {
            identity: (f"person:{name}", tuple(identities))
            for name, identities in (links or {}).items()
            for identity in identities
        }

    def speaker(self, origin: Origin, earlier_senders: Iterable[str] = ()) -> Speaker:
        """Cron jobs, heartbeats and subagents keep their creator's origin, so they act for that person in that chat.

        Pass the ids of those who have written in the session: an HTTP session becomes a group with its second sender.
        """
        identity = identity_of(origin.key, origin.sender_id)
        person, identities = self._linked.get(identity, (identity, (identity,)))
        others = {identity_of(origin.key, sender) for sender in earlier_senders if sender != "subagent"}
        return Speaker(person, identities, is_direct(origin) and others <= {identity})


def identity_of(key: SessionKey, sender_id: str) -> str:
    """Returns `<realm>:<id>`. The realm is whoever vouches for the id. It has no colon, so ids never clash."""
    if key.type == "telegram":
        sender_id = sender_id.partition("|")[0]  # The user name that follows can change hands.
    scope = _http_scope(key)
    if key.type == "cli":
        realm = ["http" if scope else "cli"]
    else:
        realm = [key.type] if key.type in _GLOBAL_IDS else [key.type, key.channel_id]
    if scope and scope not in _OPEN_SCOPES:
        realm.append(scope)
    return f"{'/'.join(quote(part, safe='') for part in realm)}:{sender_id}"


def is_direct(origin: Origin) -> bool:
    """Tells whether the origin proves a chat between its sender and the agent alone."""
    key, facts = origin.key, origin.metadata
    if origin.sender_name:
        return False
    if key.type == "cli":
        return not _http_scope(key) or bool(facts.get("self_declared_sender"))
    # A bot_api channel relays another platform's chats, and does not say which of them are groups.
    if key.type in ("bot_api", "graph") or origin.sender_id == _UNKNOWN_SENDER:
        return False
    if key.type == "feishu":
        return facts.get("chat_type") == "p2p"
    if key.type in ("telegram", "slack", "email"):
        return key_shows_direct(key, origin.sender_id)
    # Admission names the sender in every group. VikingBot's jobs do not, and they alone have this fact.
    return "sender_id" not in facts


def key_shows_direct(key: SessionKey, sender_id: str) -> bool:
    """Judges by the session's key alone, which is all that a transcript of VikingBot's offers."""
    match key.type:
        case "cli":
            return True
        case "telegram" | "email":
            return identity_of(key, sender_id) == f"{key.type}:{key.chat_id}"
        case "slack":
            return key.chat_id.startswith("D")
    return False


def _http_scope(key: SessionKey) -> str:
    found = _HTTP_SCOPE.match(key.chat_id) if key.type in ("cli", "bot_api") else None
    return found[1] if found else ""
