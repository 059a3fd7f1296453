"""This program turns the HTML or PDF on its stdin into text."""

import re
import sys
from urllib.parse import urljoin

from ..conversion_job import receive_job

_UNREAD = "head, script, style, noscript, template, svg, iframe, nav, [role=navigation], body > footer"
_BLOCKS = ["p", "div", "li", "tr", "br", "pre", "blockquote", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6"]


def html_text(data: bytes, url: str, charset: str | None, markdown: bool) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "lxml", from_encoding=charset)
    title = " ".join(page.head.title.get_text().split()) if page.head and page.head.title else ""
    if base := page.select_one("base[href]"):
        url = _absolute(url, str(base["href"]))
    for clutter in page.select(_UNREAD):
        clutter.extract()
    content = next((main for main in page.select("main, [role=main]") if main.get_text(strip=True)), page)
    if markdown:
        for attribute in ("href", "src"):
            for tag in content.select(f"[{attribute}]"):
                tag[attribute] = _absolute(url, str(tag[attribute]))
        text = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False).convert_soup(content)
    else:
        for block in content.find_all(_BLOCKS):
            block.insert(0, "\n")
            block.append("\n")
        for cell in content.find_all(["td", "th"]):
            cell.append("\t")
        text = content.get_text()
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.splitlines())).strip()
    if title and title not in text.partition("\n")[0]:
        return f"{'# ' if markdown else ''}{title}\n\n{text}".strip()
    return text


def _absolute(base: str, link: str) -> str:
    """Inline data and broken links are dropped."""
    try:
        return "" if link.startswith("data:") else urljoin(base, link)
    except ValueError:
        return ""


def pdf_text(data: bytes, max_chars: int) -> str:
    from ..documents.pdf import page_texts

    pages: list[str] = []
    length = 0
    for text in filter(None, page_texts(data)):
        pages.append(text)
        length += len(text)
        if length > max_chars:
            break
    return "\n\n".join(pages)


def main() -> None:
    job, data = receive_job()
    if job["kind"] == "pdf":
        text = pdf_text(data, job["max_chars"])
    else:
        text = html_text(data, job["url"], job["charset"], job["markdown"])
    sys.stdout.buffer.write(text[: job["max_chars"] + 1].encode(errors="replace"))


if __name__ == "__main__":
    main()
