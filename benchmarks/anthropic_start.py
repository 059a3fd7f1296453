"""Measures a one-shot `chat -m` with Claude, through the direct client and through LiteLLM, taking turns.

anthropic_start.py EXECUTABLE [ROUNDS]
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.vendors.server import Vendor, vendor_server

ROUNDS = 5
ANSWER = "all-done"
COLUMNS = ("wall time (s)", "CPU time (s)", "peak memory (MB)")


def one_shot(executable: str, home: Path) -> tuple[float, float, float]:
    command = [executable, "chat", "-m", "hello", "--config", str(home / "ov.conf")]
    started = time.perf_counter()
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, used = os.wait4(process.pid, 0)
    if status or ANSWER not in printed:
        sys.exit(f"The chat failed: {printed}")
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def home_for(root: Path, vendor: Vendor, provider: str) -> Path:
    (home := root / provider).mkdir()
    settings = {"storage": {"workspace": str(home / "data")}, "bot": {"agents": vendor.settings(provider=provider)}}
    (home / "ov.conf").write_text(json.dumps(settings))
    return home


async def main(executable: str, rounds: str | int = ROUNDS) -> None:
    async with vendor_server("anthropic", always={"say": ANSWER}) as vendor:
        with TemporaryDirectory() as root:
            runs = {home_for(Path(root), vendor, provider): [] for provider in ("anthropic", "litellm")}
            for home in [*runs] * (int(rounds) + 1):
                runs[home].append(await asyncio.to_thread(one_shot, executable, home))
    for home, (_first, *measured) in runs.items():  # The first run creates the workspace and fills the caches.
        for column, values in zip(COLUMNS, zip(*measured, strict=True), strict=True):
            print(f"{home.name}, {column}: {statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:])) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
