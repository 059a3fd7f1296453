"""Gives everyday jobs to agents that share one real model, and checks the outcomes.

Each result is saved as its job ends, and a job that has a result is not run again.
The API key, if the model needs one, is read from OPENAI_API_KEY.
"""

import argparse
import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import aiohttp

from ..rig import Json
from .attempt import Conditions, attempt, warm_up
from .jobs import JOBS, Job


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tasks", description=__doc__)
    parser.add_argument("products", nargs="+", metavar="NAME=EXECUTABLE")
    parser.add_argument("--url", required=True, help="an OpenAI-compatible address, such as http://127.0.0.1:8080/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--results", type=Path, required=True, help="a folder for this model and these limits")
    parser.add_argument("--job", action="append", choices=[job.name for job in JOBS], metavar="NAME", help="repeatable")
    parser.add_argument("--calls", type=int, default=6, help="model calls allowed for each message (default: 6)")
    parser.add_argument("--seconds", type=float, default=900, help="time allowed for each job (default: 900)")
    options = parser.parse_args()
    for product in options.products:
        if not shutil.which(product.partition("=")[2]):
            parser.error(f"{product} is not NAME=EXECUTABLE with an executable that exists")
    if not (shutil.which("bwrap") and shutil.which("socat")):
        parser.error("the agents are confined with bubblewrap and socat: install both")
    return options


async def results_of(executable: str, jobs: list[Job], folder: Path, conditions: Conditions) -> list[Json]:
    await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
    if left := [job for job in jobs if not (folder / f"{job.name}.json").exists()]:
        await warm_up(executable, conditions)
    for job in left:
        result = await attempt(job, executable, conditions)
        (folder / "draft").write_text(json.dumps(result, indent=1))
        (folder / "draft").replace(folder / f"{job.name}.json")
        print(f"{folder.name} {job.name}: {verdict(result)}, {result['seconds']} s", file=sys.stderr)
    return [json.loads((folder / f"{job.name}.json").read_text()) for job in jobs]


def verdict(result: Json) -> str:
    word = "passed" if result["passed"] else result["stopped"] or "failed"
    return f"{word}, {result['prompt_tokens'] + result['reply_tokens']:,} tokens"


def table(jobs: list[Job], columns: dict[str, list[Json]]) -> str:
    rows = [["Job", *columns], ["---"] * (len(columns) + 1)]
    rows += [[job.name, *(verdict(results[row]) for results in columns.values())] for row, job in enumerate(jobs)]
    for key in ("passed", "calls", "prompt_tokens", "reply_tokens", "seconds"):
        totals = (sum(result[key] for result in results) for results in columns.values())
        rows.append([f"Total: {key.replace('_', ' ')}", *(f"{total:,.0f}" for total in totals)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


async def main(options: argparse.Namespace) -> None:
    jobs = [job for job in JOBS if not options.job or job.name in options.job]
    headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get("OPENAI_API_KEY")) else {}
    connector = aiohttp.TCPConnector(force_close=True)
    async with aiohttp.ClientSession(headers=headers, connector=connector, timeout=aiohttp.ClientTimeout()) as http:
        conditions = Conditions(http, options.url.rstrip("/"), options.model, options.calls, options.seconds)
        columns = {}
        for name, _, executable in (product.partition("=") for product in options.products):
            columns[name] = await results_of(shutil.which(executable), jobs, options.results / name, conditions)
    print(table(jobs, columns))


if __name__ == "__main__":
    try:
        asyncio.run(main(arguments()))
    except aiohttp.ClientError as error:
        sys.exit(f"The model at --url did not answer: {error}")
