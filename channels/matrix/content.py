"""Puts into words what a person sees in a Matrix event."""

import re

from bs4 import BeautifulSoup

from ..chat.content import location, poll
from .api import Json, text_at
from .files import FILE_TYPES

POLL_TYPES = ("m.poll.start", "org.matrix.msc3381.poll.start")
_REPLY_FALLBACK = re.compile(r"\A(>.*\n)+\n?")
_POSITION = re.compile(r"geo:([-\d.]+),([-\d.]+)")
_PERSON_LINK = re.compile(r"https://matrix\.to/#/(@|%40)")


def text_of(event: Json, author: str) -> str:
    """Parses HTML, so it belongs in a thread."""
    content = event["content"]
    body = text_at(content, "body")
    if text_at(content, "m.relates_to", "m.in_reply_to", "event_id") and _has_fallback(content):
        body = _REPLY_FALLBACK.sub("", body)
    if event["type"] in POLL_TYPES:
        return _poll(content.get("m.poll") or content.get(event["type"]))
    if event["type"] == "m.sticker":
        return body and f"[Sticker: {body}]"
    match content.get("msgtype"):
        case "m.location" if position := _POSITION.match(text_at(content, "geo_uri")):
            return location(*position.groups(), body)
        case "m.emote":
            body = f"* {author} {body}"
        case kind if kind in FILE_TYPES and text_at(content, "filename") in ("", body):
            return ""  # The body is a caption only if the file's name is given apart from it.
    return "\n".join((body, *_hidden_links(text_at(content, "formatted_body"), body)))


def _has_fallback(content: Json) -> bool:
    """Older clients begin a reply with a copy of the message that it answers."""
    return text_at(content, "body").startswith(("> <@", "> * <@"))


def _hidden_links(html: str, body: str) -> list[str]:
    if "href" not in html:
        return []
    links = BeautifulSoup(html.rpartition("</mx-reply>")[2], "lxml").select("a[href]")
    named = {str(link["href"]): link.get_text() for link in links}
    return [f"[Link: {words} {url}]" for url, words in named.items() if url not in body and not _PERSON_LINK.match(url)]


def _poll(details: object) -> str:
    match details:
        case {"question": question, "answers": list(answers)}:
            return poll(_words(question), map(_words, answers))
    return ""


def _words(block: object) -> str:
    match block:
        case {"m.text": [first, *_]}:
            return text_at(first, "body")
    return text_at(block, "org.matrix.msc1767.text") or text_at(block, "body")
