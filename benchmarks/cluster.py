"""Three gateways on one Postgres serve sessions that write a ledger, while one is killed and Postgres restarts.

    .venv/bin/python benchmarks/cluster.py [--sessions 100] [--turns 5] [--seed 1] [--load-turns 300]

Prints its findings as JSON, and exits 1 if a promise was broken.
"""

import argparse
import asyncio
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import aiohttp
import psutil

sys.path.insert(0, str(Path(__file__).absolute().parents[1] / "tests"))
from support.command import Command
from support.gateway import Gateway, gateway
from support.model_server import calls, model_server, says, script
from support.postgres import Postgres, postgres_server

Json = dict[str, Any]
GATEWAYS = 3
PATIENCE_SECONDS = 300


class Clients:
    def __init__(self, gateways: list[Gateway], seed: int) -> None:
        self.gateways, self.random = gateways, random.Random(seed)
        self.answered = 0
        self.statuses: Counter[object] = Counter()
        self.wrong_replies: list[str] = []

    async def converse(self, session: str, turns: int) -> None:
        for turn in range(turns):
            name = f"{session}-{turn}"
            text = script(calls("exec", command=f"echo {name} >> ledger; sleep 0.1"), says(name, delay=0.1))
            # A client whose request failed may have been heard, so it repeats the key until it sees the answer.
            while not await self._send(session, name, text) and name not in await self.answers(session):  # noqa: ASYNC110
                await asyncio.sleep(1)
            self.answered += 1

    async def answers(self, session: str) -> list[str]:
        with suppress(aiohttp.ClientError):
            return await self.random.choice(self.gateways).answers(session)
        return []

    async def _send(self, session: str, name: str, text: str) -> bool:
        target, body = self.random.choice(self.gateways), {"session_id": session, "message": text}
        try:
            async with target.http.post(
                f"{target.url}/bot/v1/chat", json=body, headers={"Idempotency-Key": name}
            ) as reply:
                self.statuses[reply.status] += 1
                if reply.status == 200 and (await reply.json())["message"] != name:
                    self.wrong_replies.append(name)
                return reply.status == 200
        except aiohttp.ClientError:
            self.statuses["cut"] += 1
            return False


async def disturb(clients: Clients, postgres: Postgres, total: int) -> None:
    async def reached(share: float) -> None:
        while clients.answered < total * share:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    await reached(0.25)
    await clients.gateways[0].kill()  # the first to start also holds the schedules
    await reached(0.55)
    await asyncio.to_thread(postgres.stop)
    await asyncio.sleep(2)
    await asyncio.to_thread(postgres.start)


def cpu_ms(pid: int) -> float:
    """Return the CPU time of a process and its descendants, with those that have ended."""
    root, seconds = psutil.Process(pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return 1000 * seconds


def transactions_and_wal(postgres: Postgres, url: str) -> list[float]:
    query = "SELECT xact_commit, pg_current_wal_lsn() - '0/0' FROM pg_stat_database WHERE datname = current_database()"
    return [*map(float, postgres.rows(query, url)[0])]


async def database_load(gateways: list[Gateway], postgres: Postgres, url: str, turns: int) -> Json:
    """What Postgres does for a plain turn, and for a gateway that is idle."""

    async def counters() -> list[float]:
        await asyncio.sleep(1.5)  # the server publishes its statistics once a second
        return [*transactions_and_wal(postgres, url), cpu_ms(postgres.process.pid), time.monotonic()]

    async def converse(number: int) -> None:
        for turn in range(turns // 10):
            await gateways[(number + turn) % GATEWAYS].chat("hello", f"load{number}")

    await asyncio.sleep(10)
    start = await counters()
    await asyncio.sleep(10)
    rested = await counters()
    await asyncio.gather(*map(converse, range(10)))
    await asyncio.sleep(10)
    end, names = await counters(), ("transactions", "wal_bytes", "cpu_ms")
    idle = [(rested[i] - start[i]) / (rested[3] - start[3]) for i in range(3)]
    busy = [(end[i] - rested[i] - idle[i] * (end[3] - rested[3])) / turns for i in range(3)]
    return {
        "per_turn": {name: round(value, 1) for name, value in zip(names, busy, strict=True)},
        "per_idle_gateway_second": {name: round(value / GATEWAYS, 1) for name, value in zip(names, idle, strict=True)},
    }


async def run(options: argparse.Namespace, postgres: Postgres, folder: Path) -> Json:
    url, sessions = postgres.new_database(), [f"s{number}" for number in range(options.sessions)]
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(model_server())
        command = Command(folder, model.url, gateway={"database_url": url, "takeover_seconds": options.takeover})
        gateways = [await stack.enter_async_context(gateway(command)) for _ in range(GATEWAYS)]
        load = await database_load(gateways, postgres, url, options.load_turns) if options.load_turns else None
        await command.run("cron", "add", "-n", "tick", "-e", "2", "-m", script(calls("exec", command="echo >> ticks")))
        clients, began = Clients(gateways, options.seed), time.monotonic()
        async with asyncio.timeout(PATIENCE_SECONDS):
            talk = (clients.converse(session, options.turns) for session in sessions)
            await asyncio.gather(disturb(clients, postgres, len(sessions) * options.turns), *talk)
        seconds, survivor = time.monotonic() - began, gateways[-1]
        answers = {session: await survivor.answers(session) for session in sessions}
        await asyncio.sleep(4)  # the job must fire after the restart too
        workspace = command.data / "bot/workspace/shared"
        ticks = len((workspace / "ticks").read_text())
        await asyncio.sleep(1)
        shown = (await command.run("sessions", "show", "cli__default__default")).stdout
    ledger, firings = Counter((workspace / "ledger").read_text().split()), Counter(re.findall(r"due (\S+ \S+)", shown))
    return {
        "seconds": round(seconds, 1),
        "answered": sum(map(len, answers.values())),
        "statuses": {str(status): count for status, count in clients.statuses.items()},
        "ledger_lines": ledger.total(),
        "firings": firings.total(),
        "database_load": load,
        "broken": {
            "sessions_not_answered_once_in_order": [
                name for name, said in answers.items() if said != [f"{name}-{turn}" for turn in range(options.turns)]
            ],
            "wrong_replies": clients.wrong_replies,
            "doubled_ledger_lines": [line for line, count in ledger.items() if count > 1],
            "doubled_firings": [due for due, count in firings.items() if count > 1],
            "job_commands_beyond_firings": max(ticks - firings.total(), 0),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"sessions": 100, "turns": 5, "seed": 1, "takeover": 10, "load-turns": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    with postgres_server() as postgres, tempfile.TemporaryDirectory() as folder:
        findings = asyncio.run(run(parser.parse_args(), postgres, Path(folder)))
        if any(findings["broken"].values()):
            print((Path(folder) / "gateway.log").read_text(), file=sys.stderr)
    print(json.dumps(findings, indent=2))
    sys.exit(any(findings["broken"].values()))


if __name__ == "__main__":
    main()
