"""Runs every check side by side, and prints a line for each in a fixed order."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator

from ...channels.terminal.text import one_line
from ...config.root import Config
from ...core.errors import ConfigError
from ...memory.servers import SERVER_NAME
from .channels import channel_checks
from .check import Check, Finding
from .local import gateway_checks, hook_checks, permission_checks, store_checks
from .models import model_checks
from .reading import ConfigReading
from .sandbox import sandbox_checks
from .secrets import redact, secrets_in
from .servers import mcp_checks, memory_checks

# Each row has an area, the parts of ov.conf that must be valid for its checks, and the checks.
_AREAS: tuple[tuple[str, set[str], Callable[[Config], Iterator[Check]]], ...] = (
    ("Permissions", {"tools"}, permission_checks),
    ("Hooks", {"hooks"}, hook_checks),
    ("Gateway", {"gateway"}, gateway_checks),
    ("Data", {"storage", "gateway"}, store_checks),
    ("Models", {"agents"}, model_checks),
    ("Channels", {"channels"}, channel_checks),
    ("MCP", {"tools"}, mcp_checks),
    ("Sandbox", {"sandbox", "storage"}, sandbox_checks),
    (SERVER_NAME, {"ov_server"}, memory_checks),
)
_UNUSABLE = "Not checked until the configuration is corrected."


async def run_checks(reading: ConfigReading, seconds: float) -> list[Finding]:
    secrets, findings = set(secrets_in(reading.config)), list[Finding]()
    async for finding in _findings(reading, seconds):
        findings.append(finding)
        print(f"{finding.status:<5}", one_line(redact(f"{finding.subject}: {finding.text}", secrets)), flush=True)
    count = Counter(finding.status for finding in findings)
    print(f"\n{count['ok']} passed, {count['FAIL']} failed, {count['skip']} skipped.", flush=True)
    return findings


async def _findings(reading: ConfigReading, seconds: float) -> AsyncIterator[Finding]:
    steps = await asyncio.to_thread(list, _steps(reading))
    started = [asyncio.create_task(step.run(seconds)) if isinstance(step, Check) else step for step in steps]
    for each in started:
        yield each if isinstance(each, Finding) else await each


def _steps(reading: ConfigReading) -> Iterator[Check | Finding]:
    """Listing the checks imports modules and reads files, so iterate in a thread."""
    yield from reading.findings
    if reading.config is None or "bot" in reading.broken:
        yield Finding("skip", "Everything else", _UNUSABLE)
        return
    for area, needs, checks in _AREAS:
        if not needs.isdisjoint(reading.broken):
            yield Finding("skip", area, _UNUSABLE)
            continue
        try:
            yield from checks(reading.config)
        except ConfigError as error:
            yield Finding("FAIL", area, str(error))
