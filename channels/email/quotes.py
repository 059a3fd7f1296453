"""Trims the history that mail programs append to a reply. Quotes with answers between them stay."""

import re

from .headers import Headers

_FORWARD = re.compile(r"(fwd?|wg|tr|转发)\s*[:\uff1a]", re.IGNORECASE)
_SIGNATURE = re.compile(r"^-- *$", re.MULTILINE)
_ATTRIBUTION = re.compile(r".{0,300}(wrote|schrieb|écrit|escribió|写道|@).{0,100}[:\uff1a]")
_UNMARKED_HISTORY = re.compile(
    r"^(-{2,20} ?(Original Message|原始邮件) ?-{2,20}"
    r"|([_-]{3,80}\n{1,3})?\**(From|Von|De|发件人) ?[:\uff1a].*\n\**(Sent|Date|Gesendet|Envoyé|发送时间) ?[:\uff1a])",
    re.MULTILINE | re.IGNORECASE,
)


def is_forward(headers: Headers) -> bool:
    return bool(_FORWARD.match(headers.subject))


def without_history(text: str, headers: Headers) -> str:
    if is_forward(headers):
        return text
    is_reply = "in-reply-to" in headers.lines or "references" in headers.lines or headers.subject[:3].lower() == "re:"
    marker = _UNMARKED_HISTORY.search(text) if is_reply else None
    written, signature = split_signature(text[: marker.start()] if marker else text)
    written = _without_last_quote(written, is_reply)
    return f"{written}\n\n{_without_last_quote(signature, is_reply)}".strip() if written else text


def split_signature(text: str) -> tuple[str, str]:
    found = _SIGNATURE.search(text)
    return (text[: found.start()], text[found.start() :]) if found else (text, "")


def _without_last_quote(text: str, is_reply: bool) -> str:
    lines = text.rstrip().split("\n")
    if not lines[-1].startswith(">"):
        return text.rstrip()
    while lines and (lines[-1].startswith(">") or not lines[-1].strip()):
        lines.pop()
    if lines and _ATTRIBUTION.fullmatch(lines[-1].strip()):
        if not lines.pop().startswith("On ") and lines and re.match(r"On .*\d", lines[-1]):  # The line was wrapped.
            lines.pop()
    elif not is_reply:
        return text.rstrip()
    return "\n".join(lines).rstrip()
