"""Translates the MCP servers in another client's settings into entries of `bot.tools.mcp_servers`."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import BadInput
from .section import folded, key_of
from .tools import McpServerSettings

_BLOCKS = ("mcpservers", "servers", "contextservers", "mcp")
_OUR_KEYS = {
    "serverurl": "url",
    "httpurl": "url",
    "transport": "type",
    "transporttype": "type",
    "includetools": "enabled_tools",
}
_REFERENCE = re.compile(r"\$\{([^}]*)\}")


@dataclass
class Imported:
    servers: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """These are the dotted paths of keys that mean nothing here."""


def import_servers(document: dict[str, Any]) -> Imported:
    """The document may be a whole file of settings, or only its block of servers."""
    while not _are_servers(document):
        inner = next((value for key, value in document.items() if folded(key) in _BLOCKS), None)
        if not isinstance(inner, dict):
            raise BadInput('No servers were found. Expected {"mcpServers": {"NAME": {"command" or "url": ...}}}.')
        document = inner
    imported = Imported()
    for name, entry in document.items():
        server = imported.servers[name] = {}
        for written, value in entry.items():
            if (key := _our_key(written)) == "enabled":
                server["disabled"] = value is False
            elif key in McpServerSettings.model_fields:
                server[key] = _with_our_references(value, f"{name}.{written}")
            else:
                imported.left_out.append(f"{name}.{written}")
    return imported


def _our_key(written: str) -> str:
    return _OUR_KEYS.get(folded(written)) or key_of(McpServerSettings, written)


def _are_servers(block: dict[str, Any]) -> bool:
    return bool(block) and all(
        isinstance(entry, dict) and any(_our_key(key) in ("command", "url") for key in entry)
        for entry in block.values()
    )


def _with_our_references(value: Any, where: str) -> Any:
    """Cursor and VS Code write `${env:NAME}` for `${NAME}`."""

    def translate(reference: re.Match[str]) -> str:
        variable = {"userHome": "HOME"}.get(reference[1], reference[1].removeprefix("env:"))
        if not variable.isidentifier():
            raise BadInput(f"{where} holds a ${{...}} that we cannot fill. Write the value, or ${{NAME}}.")
        return f"${{{variable}}}"

    if isinstance(value, dict):
        return {key: _with_our_references(item, where) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_our_references(item, where) for item in value]
    return _REFERENCE.sub(translate, value) if isinstance(value, str) else value
