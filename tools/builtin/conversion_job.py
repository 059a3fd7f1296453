"""This is the child's side of a conversion. It imports little, so that the child starts fast."""

import json
import sys
from contextlib import suppress
from typing import Any

MAX_MEMORY_BYTES = 2**30


def receive_job() -> tuple[dict[str, Any], bytes]:
    """Limits this process, and returns the job and the data from its stdin."""
    job = json.loads(sys.stdin.buffer.readline())
    with suppress(ImportError, ValueError, OSError):  # Not every system has these limits.
        import resource

        # The CPU limit ends us if the parent dies first.
        resource.setrlimit(resource.RLIMIT_CPU, (job["cpu_seconds"], job["cpu_seconds"]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    sys.setrecursionlimit(5000)
    return job, sys.stdin.buffer.read()
