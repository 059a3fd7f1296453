"""Says what each search service is asked, and how its answer is read."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel

SNIPPET_CHARS = 500


class Query(BaseModel):
    query: str
    count: int
    type: Literal["auto", "fast", "deep"] = "auto"
    livecrawl: Literal["fallback", "preferred"] = "fallback"


class Hit(BaseModel):
    title: str | None
    url: str
    snippet: str | None


@dataclass(frozen=True, slots=True)
class Engine:
    name: str
    base_url: str
    method: str
    path: str
    request: Callable[[Query, str], dict[str, Any]]
    """Turns a query and a key into aiohttp's arguments."""
    read: Callable[[bytes], list[Hit]]
    """Parses the service's answer, and is called in a thread."""


def _ask_tavily(query: Query, key: str) -> dict[str, Any]:
    return {"headers": {"authorization": f"Bearer {key}"}, "json": {"query": query.query, "max_results": query.count}}


def _ask_exa(query: Query, key: str) -> dict[str, Any]:
    # Exa has deprecated `livecrawl` for an age. With none given, it crawls only what it has no copy of.
    freshness = {"maxAgeHours": 1} if query.livecrawl == "preferred" else {}
    contents = {"text": {"maxCharacters": SNIPPET_CHARS}, **freshness}
    body = {"query": query.query, "numResults": query.count, "type": query.type, "contents": contents}
    return {"headers": {"x-api-key": key}, "json": body}


def _ask_brave(query: Query, key: str) -> dict[str, Any]:
    return {
        "headers": {"x-subscription-token": key, "accept": "application/json"},
        "params": {"q": query.query, "count": query.count, "text_decorations": "false"},
    }


def _read_brave(body: bytes) -> list[Hit]:
    found = (json.loads(body).get("web") or {}).get("results", [])  # `web` is absent when nothing matches.
    return [
        Hit(title=html.unescape(hit.title or ""), url=hit.url, snippet=html.unescape(hit.snippet or ""))
        for hit in _hits(found, "description")
    ]


def _results(snippet: str) -> Callable[[bytes], list[Hit]]:
    return lambda body: _hits(json.loads(body)["results"], snippet)


def _hits(results: list[dict[str, Any]], snippet: str) -> list[Hit]:
    return [Hit(title=each.get("title"), url=each["url"], snippet=each.get(snippet)) for each in results]


def _ask_duckduckgo(query: Query, key: str) -> dict[str, Any]:
    return {"data": {"q": query.query}}


def _read_duckduckgo(body: bytes) -> list[Hit]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(body, "lxml", from_encoding="utf-8")
    hits: list[Hit] = []
    for result in page.select(".result:not(.result--ad)"):
        if link := result.select_one("a.result__a[href]"):
            url, snippet = str(link["href"]), result.select_one(".result__snippet")
            if re.match(r"(https?:)?(//duckduckgo\.com)?/l/", url):
                url = parse_qs(urlsplit(url).query)["uddg"][0]
            hits.append(Hit(title=link.get_text(), url=url, snippet=snippet.get_text() if snippet else None))
    if not hits and not page.select_one("#links, .no-results"):
        raise ValueError("not a page of results")
    return hits


TAVILY = Engine("Tavily", "https://api.tavily.com", "POST", "/search", _ask_tavily, _results("content"))
EXA = Engine("Exa", "https://api.exa.ai", "POST", "/search", _ask_exa, _results("text"))
BRAVE = Engine("Brave", "https://api.search.brave.com", "GET", "/res/v1/web/search", _ask_brave, _read_brave)
DUCKDUCKGO = Engine("DuckDuckGo", "https://html.duckduckgo.com", "POST", "/html/", _ask_duckduckgo, _read_duckduckgo)
