"""Runs a search on this machine, in a process that can be stopped whatever the pattern makes it do."""

import json
import sys
from pathlib import Path
from typing import Any

from ...core.errors import SandboxError
from ...core.ports.sandbox import CommandOutput, Match, Query
from ...core.text import clip
from .process import Processes

# Importing the searcher through its package would take longer than most searches.
_PROGRAM = "import sys; sys.path.append(sys.argv.pop()); from remote.guest_search import main; main()"


async def search(processes: Processes, place: dict[str, Any], query: Query) -> list[Match]:
    request = json.dumps({"place": place, "pattern": query.pattern, "glob": query.glob, "limit": query.limit})
    argv = (sys.executable, "-I", "-S", "-X", "utf8", "-c", _PROGRAM, request, str(Path(__file__).parents[1]))
    output = CommandOutput()
    if code := await processes.run(argv, Path("/"), {}, output):
        reason = output.stderr.text().strip().rpartition("\n")[2]
        raise SandboxError(f"The search failed with exit code {code}. {clip(reason, 300)}")
    answer = json.loads(output.stdout.text())
    if "refusal" in answer:
        raise SandboxError(answer["refusal"])
    return [Match(*found) for found in answer["matches"]]
