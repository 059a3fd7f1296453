"""Matches paths against globs and `.gitignore` files, with only Python 3.8's standard library."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Callable  # noqa: UP035

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\[[!^]?\]?[^\]]*\]|\\.|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "?": "[^/]"}
_BRACES = {"{": "(?:", ",": "|", "}": ")"}


def compile_glob(glob: str, braces: bool = True) -> re.Pattern[str]:
    """As in git, a glob without a slash matches a name at any depth. Raises `re.error`."""
    parts, depth = ["" if "/" in glob else "(?:.*/)?"], 0
    glob = glob.lstrip("/")
    for found in _TOKEN.finditer(glob):
        token = found.group()
        if token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif token.startswith("*"):
            parts.append(".*" if token == "**" and f"/{glob}"[found.start()] == "/" else "[^/]*")
        elif token.startswith("[") and len(token) > 2:
            is_negated = token[1] in "!^"
            members = re.escape(token[1 + is_negated : -1]).replace("\\-", "-")
            parts.append(f"[{'^/' if is_negated else ''}{members}]")
        elif braces and (token == "{" or (depth and token in _BRACES)):
            depth += (token == "{") - (token == "}")
            parts.append(_BRACES[token])
        else:
            parts.append(re.escape(token[-1] if token.startswith("\\") else token))
    return re.compile("".join(parts), re.DOTALL)


class IgnoreRules:
    """Applies the `.gitignore` files of one tree. A folder's path is empty or ends with a slash."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read
        self._rules: dict[str, list[tuple[re.Pattern[str], bool, bool]]] = {}

    def of(self, folder: str) -> list[tuple[re.Pattern[str], bool, bool]]:
        """Lists each rule's pattern, whether it is for folders only and whether it ignores, with the last one first."""
        if folder not in self._rules:
            rules = self._rules[folder] = []
            for line in map(str.rstrip, reversed(self._read(f"{folder}.gitignore").splitlines())):
                if line and not line.startswith("#"):
                    ignores = not line.startswith("!")
                    with suppress(re.error):  # Git too skips a line that it cannot understand.
                        pattern = compile_glob(line[not ignores :].rstrip("/"), braces=False)
                        rules.append((pattern, line.endswith("/"), ignores))
        return self._rules[folder]

    def ignores(self, path: str, is_folder: bool) -> bool:
        for folder in reversed(folders_above(path)):
            for pattern, only_folders, ignores in self.of(folder):
                if (is_folder or not only_folders) and pattern.fullmatch(path[len(folder) :]):
                    return ignores
        return False


def folders_above(path: str) -> list[str]:
    return ["", *(path[: slash.end()] for slash in re.finditer("/", path))]
