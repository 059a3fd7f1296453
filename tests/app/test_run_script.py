"""scripts/run in a scratch project, whose pip and vikingbot only print their arguments."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from vikinggraph.app.bootstrap.first_run import KNOWN_PROVIDERS


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my project"
    (root / ".venv/bin").mkdir(parents=True)
    (root / "scripts").mkdir()
    shutil.copy(Path(__file__).parents[2] / "scripts/run", root / "scripts")
    (root / "pyproject.toml").write_text("first")
    for name in ("pip", "python", "vikingbot"):
        (root / ".venv/bin" / name).write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
        (root / ".venv/bin" / name).chmod(0o755)
    return root


def installed_by(project, *arguments, **variables):
    log = project / ".venv/install.log"
    log.write_text("")
    done = subprocess.run([project / "scripts/run", *arguments], env=os.environ | variables, capture_output=True)
    assert done.stdout.decode().split("|")[:-1] == ["chat", *arguments]
    return log.read_text().removeprefix("-m|pip|install|--editable|").removesuffix("|")


def test_installs_once_and_again_when_the_project_changes(project):
    assert installed_by(project, "-m", "two words") == f"{project}[local]"
    assert installed_by(project) == ""
    (project / "pyproject.toml").write_text("second")
    assert installed_by(project) == f"{project}[local]"


@pytest.mark.parametrize("key", [key for provider in KNOWN_PROVIDERS for key in provider.key_variables])
def test_a_provider_key_spares_the_extra(project, key):
    assert installed_by(project, **{key: "key"}) == str(project)
    assert installed_by(project, **{key: " "}) == f"{project}[local]"


def test_a_configuration_spares_the_extra(project, scratch_home):
    assert installed_by(project, "--config", "ov.conf") == str(project)
    (scratch_home / ".openviking").mkdir()
    (scratch_home / ".openviking/ov.conf").write_text("{}")
    assert installed_by(project) == ""


@pytest.mark.parametrize("arguments", [["--config", "{}"], ["--config={}"], ["-c", "{}"], ["-c{}"], []])
def test_a_configuration_that_names_the_embedded_model_gets_the_extra(project, tmp_path, arguments):
    config = tmp_path / "my ov.conf"
    config.write_text('{"bot": {"agents": {"provider": "Embedded"}}}')
    variables = {"OPENAI_API_KEY": "key"} | ({} if arguments else {"OPENVIKING_CONFIG_FILE": str(config)})
    assert installed_by(project, *(each.format(config) for each in arguments), **variables) == f"{project}[local]"


def test_naming_the_embedded_model_gets_the_extra(project):
    assert installed_by(project, OPENAI_API_KEY="key", VIKINGBOT_EMBEDDED_MODEL="a.gguf") == f"{project}[local]"
