"""Runs the examples of docs/guides/extending.md. Those that change the source are applied to a copy of it."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.command import Command
from support.model_server import calls, says, script

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/guides/extending.md").read_text()


def example(containing):
    (block,) = [block for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if containing in block]
    return block


def apply(diff, package):
    header, _, hunks = diff.partition("\n")
    file = package / header.removeprefix("--- ")
    for hunk in hunks.split("@@\n"):
        lines, text = hunk.splitlines(keepends=True), file.read_text()
        context = "".join(line[1:] for line in lines if line[0] == " ")
        assert text.count(context) == 1, f"{file.name} no longer has the line {context!r}"
        file.write_text(text.replace(context, "".join(line[1:] for line in lines)))


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """An environment in which `vikinggraph` has the page's tool, sandbox, provider and slash command."""
    package = tmp_path_factory.mktemp("extended") / "vikinggraph"
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    for folder in {name.split(".")[1] for name in listed if "." in name}:
        shutil.copytree(ROOT / folder, package / folder)
    shutil.copy(ROOT / "__init__.py", package)
    (package / "tools/builtin/count.py").write_text(example("def count_lines"))
    (package / "sandboxes/host/nice.py").write_text(example("class NiceSandbox"))
    for diff in re.findall(r"```diff\n(.*?)```", PAGE, re.DOTALL):
        apply(diff, package)
    return {"PYTHONPATH": str(package.parent)}


@pytest.mark.slow
async def test_a_tool_a_sandbox_a_provider_and_a_command_each_need_one_registration(
    extended, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(Command, "get_fork_server", None)  # The fork server has imported the unchanged source.
    agents, rules = (
        {"provider": "acme", "model": "acme/large"},
        {"permissions": [{"allow": ["count_lines", "exec", "*_file"]}]},
    )
    command = Command(tmp_path, model.url, agents=agents, sandbox={"backend": "nice"}, tools=rules)
    command.environment |= extended
    steps = calls("exec", command="seq 3 > three.txt; nice"), calls("count_lines", path="three.txt"), says("Counted.")
    assert "Counted." in (await command.run("chat", "-m", script(*steps))).stdout
    request = json.loads(model.seen[-1])
    assert request["model"] == "large"
    assert [message["content"].strip() for message in request["messages"] if message["role"] == "tool"] == ["19", "3"]
    assert "I work in" in (await command.run("chat", "-m", "/workspace")).stdout


@pytest.mark.slow
async def test_the_mcp_server_gives_the_model_a_tool(bot, tmp_path):
    (server := tmp_path / "orders.py").write_text(example("MCPServer"))
    await bot.start(tools={"mcp_servers": {"orders": {"command": sys.executable, "args": [str(server)]}}})
    await bot.hear(script(calls("mcp_orders_status", order_id=17), says("Found.")))
    assert bot.tool_results() == ["Order 17 left the warehouse today."]


@pytest.mark.slow
async def test_the_program_with_its_own_tool_runs(extended, model, tmp_path):
    model.override = lambda body: (
        says(body["messages"][-1]["content"]) if len(model.seen) > 1 else calls("order_status", order_id=17)
    )
    keys = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": model.url, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    argv, environment = [sys.executable, "-c", example("build_graph(")], os.environ | extended | keys
    printed = await asyncio.to_thread(subprocess.check_output, argv, cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == "Order 17 left the warehouse today."


def test_importing_the_package_loads_nothing_else(extended, tmp_path):
    code = "import sys, vikinggraph; print(vikinggraph.__all__, 'langgraph' in sys.modules, hasattr(vikinggraph, 'x'))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | extended, text=True)
    assert printed.strip() == "['Runtime', 'build_graph'] False False"
