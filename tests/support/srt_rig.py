"""The real srt, as scripts/rigs/sandboxes installs it."""

import os
from pathlib import Path

PROGRAMS = Path(__file__).parents[2] / ".rigs/srt/node_modules/.bin"


def put_srt_on_path(monkeypatch):
    assert (PROGRAMS / "srt").exists(), "Run scripts/rigs/sandboxes first."
    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
