"""Measures turns per second with one and with two gateways on Postgres, and where the CPU time goes.

Each client sends its next message as soon as the last is answered. The two set-ups take turns, each time with new
gateways and a new database. A cell holds the median, the quartiles and the number of rounds.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

import psutil
from cluster import cpu_ms, transactions_and_wal
from comparison import Cell
from rig import Rig

sys.path.insert(0, str(Path(__file__).absolute().parents[1] / "tests"))
from support.command import EXECUTABLE, Command
from support.gateway import Gateway, gateway
from support.model_server import calls, says, script
from support.postgres import Postgres, postgres_server

Figures = dict[str, float]
SET_UPS = {1: "One gateway", 2: "Two gateways"}
TURNS_IN_A_SESSION = 10
CONNECTIONS = (
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)


class Load:
    """Clients that never pause, and send each message to a gateway chosen at random."""

    def __init__(self, gateways: list[Gateway], tool_rounds: int) -> None:
        self.gateways, self.tool_rounds = gateways, tool_rounds
        self.random = random.Random(1)
        self.latencies: list[float] = []

    async def converse(self, client: int) -> None:
        for turn in itertools.count(client):  # The offset keeps the clients from all opening sessions at once.
            answer, began = f"answer-{client}-{turn}", time.perf_counter()
            message = script(*[calls("list_dir", path=".")] * self.tool_rounds, says(answer))
            session = f"s{client}-{turn // TURNS_IN_A_SESSION}"
            status, reply = await self.random.choice(self.gateways).chat(message, session)
            if (status, reply.get("message")) != (200, answer):
                raise RuntimeError(f"expected {answer!r}, got HTTP {status}: {reply}")
            self.latencies.append(time.perf_counter() - began)

    async def answered(self, turns: int) -> None:
        while len(self.latencies) < turns:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def observe(load: Load, postgres: Postgres, url: str, model_pid: int, options: argparse.Namespace) -> Figures:
    """Read the counters twice while the load runs, so that neither its start nor its end is counted."""

    async def counters() -> tuple[int, float, Figures, list[float]]:
        database = await asyncio.to_thread(transactions_and_wal, postgres, url)
        cpu = {
            "the gateways": sum(cpu_ms(each.process.pid) for each in load.gateways),
            "Postgres": cpu_ms(postgres.process.pid),
            "the scripted model": cpu_ms(model_pid),
            "the load generator": 1000 * time.process_time(),
        }
        return len(load.latencies), time.monotonic(), cpu, database

    await asyncio.gather(load.answered(2 * options.clients), asyncio.sleep(options.seconds / 4))
    first, began, cpu_before, database_before = await counters()
    psutil.cpu_percent()
    await asyncio.gather(load.answered(first + 2 * options.clients), asyncio.sleep(options.seconds))
    busy = psutil.cpu_percent()
    last, ended, cpu_after, database_after = await counters()
    turns, seconds, latencies = last - first, ended - began, load.latencies[first:last]
    cpu = {part: cpu_after[part] - cpu_before[part] for part in cpu_after}
    return {
        "Turns per second": turns / seconds,
        "Median turn, ms": 1000 * statistics.median(latencies),
        "95th percentile, ms": 1000 * statistics.quantiles(latencies, n=20, method="inclusive")[-1],
        **{f"CPU per turn of {part}, ms": used / turns for part, used in cpu.items()},
        "Cores used by each gateway": cpu["the gateways"] / 1000 / seconds / len(load.gateways),
        "Cores used by all four parts": sum(cpu.values()) / 1000 / seconds,
        "The machine's cores were busy, %": busy,
        "Transactions per turn": (database_after[0] - database_before[0]) / turns,
        "WAL per turn, KB": (database_after[1] - database_before[1]) / 1024 / turns,
        "Connections to Postgres": (await asyncio.to_thread(postgres.rows, CONNECTIONS, url))[0][0],
    }


async def measure(count: int, postgres: Postgres, rig: Rig, options: argparse.Namespace) -> Figures:
    async with AsyncExitStack() as stack:
        url, folder = postgres.new_database(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = Command(folder, f"{rig.model_url}/v1", gateway={"database_url": url})
        load = Load([await stack.enter_async_context(gateway(command)) for _ in range(count)], options.tool_rounds)
        async with asyncio.timeout(options.seconds + 60), asyncio.TaskGroup() as group:
            clients = [group.create_task(load.converse(client)) for client in range(options.clients)]
            figures = await observe(load, postgres, url, rig.model.pid, options)
            for client in clients:
                client.cancel()
        return figures


async def run(postgres: Postgres, options: argparse.Namespace) -> dict[str, dict[str, Cell]]:
    rows: dict[str, dict[str, Cell]] = defaultdict(lambda: defaultdict(Cell))
    async with Rig(str(EXECUTABLE)) as rig:  # Its model is a process of its own, whose CPU time can be told apart.
        for count, name in [*SET_UPS.items()] * options.rounds:
            figures = await measure(count, postgres, rig, options)
            print(f"{name}: {figures['Turns per second']:.1f} turns per second", file=sys.stderr)
            for label, value in figures.items():
                rows[label][name].samples.append(value)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"clients": 32, "seconds": 8, "rounds": 3, "tool-rounds": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--json", action="store_true", help="print the medians as JSON")
    options = parser.parse_args()
    with postgres_server() as postgres:
        rows = asyncio.run(run(postgres, options))
    if options.json:
        print(json.dumps({label: {name: cell.median for name, cell in row.items()} for label, row in rows.items()}))
        return
    print(f"| {options.clients} clients | {' | '.join(SET_UPS.values())} |\n|---|---:|---:|")
    for label, row in rows.items():
        print(f"| {label} | {' | '.join(map(str, row.values()))} |")


if __name__ == "__main__":
    main()
