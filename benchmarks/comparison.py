"""Lets products take turns at a measurement, keeps one's failure from the others, and prints the rows."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TextIO

import aiohttp
import psutil
from rig import Rig

LIMIT_SECONDS = 60
Sample = Callable[[Rig, int], Awaitable[float]]


@dataclass
class Cell:
    samples: list[float] = field(default_factory=list)
    failure: str = ""
    remark: str = ""

    @property
    def median(self) -> float | None:
        return statistics.median(self.samples) if self.samples and not self.failure else None

    def __str__(self) -> str:
        if self.median is None:
            return f"– ({self.failure})" if self.failure else "–"  # noqa: RUF001
        notes = [self.remark] if self.remark else []
        if (count := len(self.samples)) > 1:
            low, _, high = statistics.quantiles(self.samples, method="inclusive")
            notes.append(f"{figure(low)} to {figure(high)}, n={count}")
        return figure(self.median) + (f" ({'; '.join(notes)})" if notes else "")


Cells = dict[Rig, Cell]


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


async def attempt(rig: Rig, cell: Cell, work: Awaitable[float], seconds: float = LIMIT_SECONDS) -> None:
    """Add a sample to the cell. After a failure the gateway is killed, so that its backlog slows nobody."""
    try:
        async with asyncio.timeout(seconds):
            cell.samples.append(await work)
    except TimeoutError:
        cell.failure = f"not done in {seconds} s"
    except (RuntimeError, OSError, aiohttp.ClientError, psutil.Error) as error:
        cell.failure = " ".join(str(error).replace("|", " ").split())[:120] or type(error).__name__
    if cell.failure:
        rig.kill()


async def settle(rig: Rig) -> None:
    """Wait up to half a second for the work that a product does after its reply, which would slow the next one."""
    with suppress(psutil.NoSuchProcess):
        for gateway in rig.processes()[:1]:
            for _ in range(25):
                before = sum(gateway.cpu_times()[:2])
                await asyncio.sleep(0.02)
                if sum(gateway.cpu_times()[:2]) == before:
                    return


async def take_turns(cells: Cells, sample: Sample, rounds: int, seconds_each: float) -> Cells:
    """Take one sample of each product in each round. One that has failed or used up its seconds sits out."""
    order, spent = [*cells], dict.fromkeys(cells, 0.0)
    for number in range(rounds):
        first = number % len(order)
        for rig in order[first:] + order[:first]:
            if not cells[rig].failure and spent[rig] < seconds_each:
                began = time.monotonic()
                await attempt(rig, cells[rig], sample(rig, number))
                spent[rig] += time.monotonic() - began
                await settle(rig)
    return cells


async def together(cells: Cells, count: Callable[[Rig], Awaitable[float]]) -> Cells:
    """Run every product at once, for a figure that does not depend on speed. Sharing the cores takes longer."""
    able = {rig: cell for rig, cell in cells.items() if not cell.failure}
    await asyncio.gather(*(attempt(rig, cell, count(rig), 2 * LIMIT_SECONDS) for rig, cell in able.items()))
    return cells


class Table:
    """Prints Markdown a row at a time. The first product is compared with the best of `peers`."""

    def __init__(self, names: dict[Rig, str], peers: list[Rig], output: TextIO) -> None:
        self.names, self.peers, self.output = names, peers, output
        self.ours = next(iter(names))
        self.rows: dict[str, dict[str, Any]] = {}
        self.failed = False
        self._print(["Lower is better", *names.values(), "Ratio to the better peer", "Target"])
        self._print(["---", *["---:"] * (len(names) + 2)])

    def add(self, label: str, cells: Cells, target: float | None = None) -> None:
        ours = cells[self.ours].median
        best = min(filter(None, (cells[peer].median for peer in self.peers)), default=None)
        ratio = ours / best if ours is not None and best else None
        self._add(label, cells, ratio, target, ratio)

    def add_budgeted(self, label: str, cell: Cell, budget: float | None) -> None:
        """Add a row of the first product alone, whose target is in the row's own unit."""
        self._add(label, {rig: Cell() for rig in self.names} | {self.ours: cell}, None, budget, cell.median)

    def _add(self, label: str, cells: Cells, ratio: float | None, target: float | None, reached: float | None) -> None:
        met = None if target is None or reached is None else reached <= target
        verdict = "" if target is None else figure(target) + {None: "", True: ", met", False: ", missed"}[met]
        self._print([label, *(str(cells[rig]) for rig in self.names), "" if ratio is None else f"{ratio:.3f}", verdict])
        products = {name: {"median": cells[rig].median, **vars(cells[rig])} for rig, name in self.names.items()}
        self.rows[label] = {"products": products, "ratio": ratio, "target": target, "met": met}
        self.failed |= bool(cells[self.ours].failure)

    def _print(self, columns: Iterable[str]) -> None:
        print(f"| {' | '.join(columns)} |", file=self.output, flush=True)
