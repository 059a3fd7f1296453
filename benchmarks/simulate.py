"""Runs the seeded simulation of two processes, faults and crashes for as many steps as you ask.

Prints its findings as JSON, and exits 1 if a promise was broken.
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.simulation import random_run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--steps-per-run", type=int, default=200, help="each run starts on an empty data folder")
    parser.add_argument("--seed", type=int, default=1, help="the first run's; each further run takes the next")
    options, began = parser.parse_args(), time.process_time()
    counts, violations = Counter[str](), dict[int, list[str]]()
    for seed in range(options.seed, options.seed + -(-options.steps // options.steps_per_run)):
        world = random_run(seed, options.steps_per_run)
        counts += world.counts + Counter(steps=options.steps_per_run, commits=world.commits, effects=len(world.effects))
        if world.violations:
            violations[seed] = world.violations
        print(f"seed {seed}: {world.violations or 'no violation'}", file=sys.stderr, flush=True)
    print(json.dumps({**counts, "cpu_seconds": round(time.process_time() - began), "violations": violations}, indent=1))
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()
