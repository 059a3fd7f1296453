import asyncio
import json
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
WITH_FORKED_GATEWAYS = f"""
import runpy, sys
sys.path[:0] = [{str(ROOT / "benchmarks")!r}, {str(ROOT / "tests")!r}]
from support.command import Command
from support.fork_server import fork_server

with fork_server() as server:
    Command.get_fork_server = lambda: server
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


async def findings_of(name, *options, wrapper=("-c", WITH_FORKED_GATEWAYS)):
    command = [sys.executable, *wrapper, ROOT / "benchmarks" / name, *options]
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    return json.loads((await process.communicate())[0])


async def test_a_few_kills_break_no_promise():
    findings = await findings_of("kills.py", "--kills", "8", wrapper=())  # It has a fork server of its own.
    assert not any(findings["broken"].values()), findings
    assert findings["acknowledged"] >= 8 and findings["side_effects"] and findings["job_firings"]


async def test_a_short_soak_answers_every_message():
    findings = await findings_of("soak.py", "--minutes", "0.15")
    del findings["broken"]["still_growing"]  # nothing levels off within seconds
    assert not any(findings["broken"].values()), findings
    assert findings["faults"] and findings["at_rest"]["tasks"] > 0


async def test_the_cluster_benchmark_in_small():
    options = ["--sessions", "12", "--turns", "4", "--takeover", "3", "--load-turns", "0"]
    findings = await findings_of("cluster.py", *options)
    assert (findings["answered"], any(findings["broken"].values())) == (48, False), findings
    assert findings["firings"] >= 2 and findings["ledger_lines"] >= 36
