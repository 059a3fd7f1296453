"""The programs in examples/ work, and their types are right for someone who installed the wheel."""

import runpy
import shutil
import subprocess
import sys
import sysconfig
from datetime import date
from pathlib import Path

import pytest

from conformance.harness import ScriptedModel, call, calls

ROOT = Path(__file__).parents[1]


def test_the_extraction_example_reads_a_file_and_corrects_invalid_output(tmp_path):
    (tmp_path / "invoice.txt").write_text("Acme asks for 12.50 by 1 March 2027.")
    facts = {"supplier": "Acme", "due": "2027-03-01"}
    steps = [call("read_file", path="invoice.txt"), call("Invoice", "a", total=0, **facts)]
    model = ScriptedModel(replies=[*map(calls, steps), calls(call("Invoice", "b", total=12.5, **facts))])
    invoice = runpy.run_path(str(ROOT / "examples/extraction.py"))["extract"](model, str(tmp_path), "invoice.txt")
    assert (invoice.supplier, invoice.due, invoice.total) == ("Acme", date(2027, 3, 1), 12.5)
    assert "Acme asks" in model.requests[1][-1].text
    assert "greater than 0" in model.requests[2][-1].text


def run(*command, cwd):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_examples_type_check_against_the_installed_wheel(tmp_path):
    # The build runs on a copy, so that it leaves nothing in the work tree and finds nothing from an earlier build.
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests", "benchmarks", "docs")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=left_out)
    uv, venv = (sys.executable, "-m", "uv"), tmp_path / "venv"
    run(*uv, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, "-o", "dist", cwd=source)
    run(*uv, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run(*uv, "pip", "install", "--offline", "--no-deps", "--python", venv, *source.glob("dist/*.whl"), cwd=tmp_path)
    # The dependencies come from this environment. A folder named in a .pth file brings no editable install along.
    next(venv.glob("lib/*/site-packages")).joinpath("dependencies.pth").write_text(sysconfig.get_path("purelib"))
    project = shutil.move(source / "examples", tmp_path / "project")
    report = run(sys.executable, "-m", "pyright", "--pythonpath", venv / "bin/python", ".", cwd=project)
    assert "0 errors" in report
