"""Short runs of the simulation. `benchmarks/simulate.py` makes long ones."""

import asyncio
from itertools import count

import pytest

from support.simulation import SESSIONS, random_run, simulate
from vikinggraph.bus import runner, turn
from vikinggraph.storage.queues.inbox import Inbox

STEPS = 100


@pytest.mark.parametrize("seed", range(4))
def test_no_promise_is_broken_in_a_random_run(seed):
    world = random_run(seed, STEPS)
    assert (world.violations, bool(world.effects)) == ([], True)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["crash before", "crash after", "error"])
def test_a_fault_at_any_commit_point_of_an_approved_turn_breaks_no_promise(fault):
    for point in count():
        points = count()

        async def play(run, point=point, points=points):
            run.world.fault_at = lambda: fault if next(points) == point else None
            for action in ("message", "/approve"):
                await run.act(action, SESSIONS[0], index=1, plan="wy")
                await asyncio.sleep(8)

        assert simulate(point, play).violations == [], point
        if next(points) <= point:
            break
    assert point > 25


def let_answers_pass_one_another(patch):
    waits = Inbox._waits_for_another
    patch.setattr(Inbox, "_waits_for_another", lambda *given, is_paused: not is_paused and waits(*given, is_paused))


def keep_stops_in_memory(patch):
    async def stop(inbox, key, waiting_too=False):
        own = "SELECT id FROM inbox WHERE chat = ? AND attempts > 0 AND owner = ?"
        return {
            name: key
            for (name,) in await inbox._database.read(
                lambda db: db.execute(own, (str(key), inbox._presence.name)).fetchall()
            )
        }

    patch.setattr(Inbox, "stop", stop)


def let_faults_through(patch):
    for module in (turn, runner):
        patch.setattr(module, "is_fault", lambda error: False)


@pytest.mark.parametrize(
    ("undo_fix", "actions", "finding"),
    [
        (let_answers_pass_one_another, {"message": 1, "/approve": 4, "expiry": 1, "wait": 4}, "ran 2 times"),
        (keep_stops_in_memory, {"message": 3, "/approve": 3, "/stop": 2, "wait": 4}, "after its turn was stopped"),
        (let_faults_through, {"message": 3, "damage": 1, "wait": 4}, "does not answer one more message"),
    ],
)
def test_the_simulation_finds_each_fault_when_its_fix_is_taken_out(monkeypatch, undo_fix, actions, finding):
    monkeypatch.setattr("support.simulation.SETTLING_SECONDS", 90)
    undo_fix(monkeypatch)
    assert any(finding in violation for seed in range(20) for violation in random_run(seed, STEPS, actions).violations)
