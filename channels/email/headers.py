"""Reads a mail's header in such a way that no malformed line can raise or pass for another."""

import hashlib
import re
from dataclasses import dataclass
from email import policy
from email.headerregistry import HeaderRegistry
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from typing import Any, Self

from ...core.text import clip, storable

HEADER_BYTES = 128 * 2**10
LINE_CHARS = 300
ADDRESS_LINE_CHARS = 900
REFERENCES = 20
DECODED_CHARS = 4000
_AS_TEXT = HeaderRegistry(use_default_map=False)
_ADDRESS = re.compile(r"[a-z0-9!#$%&'*+/=?^_`{|}~.-]{1,64}@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")


def _as_text(name: str, value: str) -> str:
    """The standard parsers of structured headers raise on some malformed ones, and are slow on long ones."""
    try:
        return str(_AS_TEXT(name, value[:DECODED_CHARS]))
    except ValueError:  # An encoded word yielded no text.
        return storable(value[:DECODED_CHARS])


LENIENT = policy.default.clone(header_factory=_as_text)


@dataclass(frozen=True, slots=True)
class Headers:
    id: str
    sender: str
    """It is in lower case, and is empty unless the mail has exactly one sender."""
    subject: str
    date: str
    route: dict[str, Any]
    lines: dict[str, list[str]]
    """It holds the undecoded values by lower-case name, topmost first."""

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        lines: dict[str, list[str]] = {}
        for name, value in BytesHeaderParser(policy=LENIENT).parsebytes(raw).raw_items():
            lines.setdefault(name.lower(), []).append(" ".join(value.split()))
        first = {name: values[0] for name, values in lines.items()}
        sender = address_in(", ".join(lines.get("from", ())))
        subject = _decoded(first.get("subject", ""))
        own = message_ids(first.get("message-id", ""))[:1]
        earlier = message_ids(first.get("references", "")) or message_ids(first.get("in-reply-to", ""))
        chain = earlier + own
        # With the sender in it, nobody can use up the id of someone else's mail.
        identity = hashlib.sha256(f"{sender} {own[0]}".encode() if own else raw).hexdigest()[:32]
        route = {
            "thread": chain[0] if chain else "",
            "subject": subject,
            "message_id": own[0] if own else "",
            "references": chain[:1] + chain[1:][1 - REFERENCES :],
        }
        return cls(identity, sender, subject, _decoded(first.get("date", "")), route, lines)

    def first(self, name: str) -> str:
        return self.lines.get(name, [""])[0].lower()


def address_in(line: str) -> str:
    """Returns the line's address in lower case, or an empty string unless it has exactly one."""
    if len(line) > ADDRESS_LINE_CHARS:
        return ""
    try:
        found = [address for _, address in getaddresses([line]) if "@" in address]
    except RecursionError:  # Comments can nest without limit.
        return ""
    return found[0].lower() if len(found) == 1 and _ADDRESS.fullmatch(found[0]) else ""


def message_ids(line: str) -> list[str]:
    return _MESSAGE_ID.findall(line)


def one_line(text: str) -> str:
    return clip(" ".join(re.sub(r"[\x00-\x1f\x7f]", " ", storable(text)).split()), LINE_CHARS)


def _decoded(value: str) -> str:
    return one_line(_as_text("subject", value))
