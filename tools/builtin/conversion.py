"""Runs a converter in a child process, because a thread that a hostile document keeps busy could never be stopped."""

import asyncio
import json
import math
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from subprocess import PIPE
from typing import Any

from ...core.errors import ToolFailure
from ...core.text import clip

_PASSED_VARIABLES = ("HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "SYSTEMROOT")


async def convert(module: str, job: Mapping[str, Any], data: bytes, subject: str, seconds: float) -> bytes:
    """Runs a module that calls `receive_job`, and returns its output. Errors call the data `subject`."""
    header = json.dumps({**job, "cpu_seconds": math.ceil(seconds) + 5})
    environment = {name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", module, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment
    )
    try:
        async with asyncio.timeout(seconds):
            output, errors = await process.communicate(f"{header}\n".encode() + data)
    except TimeoutError:
        raise ToolFailure(f"Reading the {subject} took more than {seconds:g} s.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        reason = errors.decode(errors="replace").strip().rpartition("\n")[2] or "the converter was killed"
        raise ToolFailure(f"The {subject} could not be read. It may be damaged or too large: {clip(reason, 200)}")
    return output
