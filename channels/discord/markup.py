"""Renders Discord's dialect of Markdown, which has no tables, and reads `__` and `||` in its own way."""

import re

from ..chat.markup import MarkdownDialect, inline_link

# Discord takes a bare address as it stands, so a backslash in one would break it.
_ADDRESS_OR_MARK = re.compile(r"(https?://[^\s<]+)|[\\*_~|`\[]|^[#>-]", re.MULTILINE)
_BACKTICK_BEFORE_ANOTHER = re.compile("`(?=`)")
_DEEPEST_HEADING = 3


class DiscordMarkup(MarkdownDialect):
    def text(self, text: str) -> str:
        return _ADDRESS_OR_MARK.sub(lambda found: found[1] or f"\\{found[0]}", text)

    def code(self, code: str) -> str:
        return f"`` {_separate_backticks(code)} ``" if "`" in code else f"`{code}`"

    def code_block(self, code: str, language: str) -> str:
        language = language if re.fullmatch(r"[\w+.-]+", language) else ""
        return f"```{language}\n{_separate_backticks(code) if '```' in code else code}\n```"

    def link(self, content: str, url: str) -> str:
        if content in ("", url) or "://" in content or not url.startswith(("http://", "https://")):
            return super().link(content, url)
        return inline_link(content, url)

    def heading(self, content: str, level: int) -> str:
        return super().heading(content, min(level, _DEEPEST_HEADING))


def _separate_backticks(code: str) -> str:
    """Code has no escapes, so a zero-width space keeps backticks from ending it."""
    return _BACKTICK_BEFORE_ANOTHER.sub("`\u200b", code)
