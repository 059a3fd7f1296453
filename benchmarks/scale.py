"""Measures VikingGraph at one size and at ten times that size.

    scale.py EXECUTABLE [SCENE...]

The scenes are crowd, long, stored, jobs and skills. Each size gets a fresh gateway and data folder.
"""

import asyncio
import json
import os
import statistics
import sys
import time
from collections.abc import Awaitable, Callable

import psutil
from bench import DONE, disk_kb, launch, median_ms, timed
from rig import Rig, script

Figures = dict[str, float]


def memory_mb(rig: Rig) -> float:
    assert rig.gateway
    return psutil.Process(rig.gateway.pid).memory_info().rss / 2**20


async def restart(rig: Rig) -> float:
    times = []
    for _ in range(5):
        rig.kill()
        times.append(await timed(launch(rig), "all-done"))
    return statistics.median(times)


async def plain_turn(rig: Rig) -> float:
    return await median_ms(rig, "plain", script(DONE), "all-done", 40)


async def crowd(rig: Rig, size: int) -> Figures:
    slow = script({"call": [["list_dir", {"path": "."}]], "delay": 1}, DONE | {"delay": 1})
    times = await asyncio.gather(*(timed(rig.chat(f"c{i}", slow), "all-done") for i in range(size)))
    return {"the slowest, s": max(times), "memory, MB": memory_mb(rig)}


async def long(rig: Rig, size: int) -> Figures:
    before = disk_kb(rig)
    times = [await timed(rig.chat("long", os.urandom(500).hex() + script(DONE)), "all-done") for _ in range(size)]
    late = 1000 * statistics.median(times[-30:])
    return {"a late turn, ms": late, "disk, KB": disk_kb(rig) - before, "memory, MB": memory_mb(rig)}


async def stored(rig: Rig, size: int) -> Figures:
    for first in range(0, size, 50):
        await asyncio.gather(*(rig.chat(f"s{first + i}", "hello") for i in range(50)))

    async def listing() -> str:
        async with rig.http.get(f"{rig.url}/bot/v1/sessions") as reply:
            return await reply.text()

    return {
        "launch to first reply, s": await restart(rig),
        "plain turn, ms": await plain_turn(rig),
        "memory, MB": memory_mb(rig),
        "listing all, ms": 1000 * statistics.median([await timed(listing(), f'"s{size - 1}"') for _ in range(5)]),
    }


async def jobs(rig: Rig, size: int) -> Figures:
    def write(schedule: dict[str, object]) -> None:
        records = [
            {
                "id": f"{schedule['kind']}{i}",
                "name": f"job {i}",
                "schedule": schedule,
                "payload": {
                    "message": "tick",
                    "session_key_str": json.dumps({"type": "cli", "channel_id": "jobs", "chat_id": f"j{i}"}),
                },
            }
            for i in range(size)
        ]
        (folder := rig.data / "bot/cron").mkdir(exist_ok=True)
        (folder / "draft").write_text(json.dumps({"version": 1, "jobs": records}))
        (folder / "draft").replace(folder / "jobs.json")

    write({"kind": "cron", "expr": "0 9 1 1 *"})
    figures = {"launch to first reply, s": await restart(rig), "plain turn, ms": await plain_turn(rig)}
    write({"kind": "at", "atMs": int((due := time.time() + 5) * 1000)})
    async with asyncio.timeout(300):
        while len([*(rig.data / "bot/sessions").glob("cli__jobs__*")]) < size:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    return figures | {"all due at once, s": time.time() - due}


async def skills(rig: Rig, size: int) -> Figures:
    for i in range(size):
        (folder := rig.workspace / f"skills/skill-{i}").mkdir()
        (folder / "SKILL.md").write_text(f"---\ndescription: Does the thing numbered {i}.\n---\n" + "Steps.\n" * 300)
    figures = {"launch to first reply, s": await restart(rig), "plain turn, ms": await plain_turn(rig)}
    if f"numbered {size - 1}." not in json.dumps((await rig.model_requests())[-1]):
        raise RuntimeError("the skills never reached the model")
    return figures


SCENES: list[tuple[Callable[[Rig, int], Awaitable[Figures]], int, str]] = [
    (crowd, 200, "sessions at once"),
    (long, 300, "turns in one session"),
    (stored, 1000, "stored sessions"),
    (jobs, 100, "jobs"),
    (skills, 50, "skills"),
]


async def measure(executable: str, scene: Callable[[Rig, int], Awaitable[Figures]], size: int) -> Figures:
    async with Rig(executable) as rig:
        await launch(rig)
        return await scene(rig, size)


def main(executable: str, *chosen: str) -> None:
    print("| Sizes | Figure | Small | Ten times | Growth |\n|---|---|---:|---:|---:|")
    for scene, size, unit in SCENES:
        if not chosen or scene.__name__ in chosen:
            small, large = (asyncio.run(measure(executable, scene, each)) for each in (size, 10 * size))
            for row, name in enumerate(small):
                sizes = "" if row else f"{size:,} and {10 * size:,} {unit}"
                figures = f"{small[name]:,.1f} | {large[name]:,.1f} | {large[name] / small[name]:.2f}"
                print(f"| {sizes} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
