"""Times the two start-up rows with the runtimes taking turns, so that a drift in the machine's speed cancels out.

start_up.py OURS PEER
"""

import asyncio
import statistics
import sys

from bench import launch, one_shot, timed
from rig import Rig, rig_for

ROUNDS = 7


async def main(ours: str, peer: str) -> None:
    async with rig_for(ours) as first, rig_for(peer) as second:
        for row in (one_shot, launch):
            times: dict[Rig, list[float]] = {first: [], second: []}
            for rig in [first, second] * (ROUNDS + 1):
                times[rig].append(await timed(row(rig), "all-done"))
                rig.kill()
            mine, theirs = (statistics.median(each[1:]) for each in times.values())
            print(f"{row.__name__}: {mine:.2f} s and {theirs:.2f} s, ratio {mine / theirs:.2f}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
