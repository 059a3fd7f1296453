"""The real srt, as scripts/rigs/srt installs it."""

import os
from pathlib import Path

from . import needs

PROGRAMS = Path(__file__).parents[2] / ".rigs/srt/node_modules/.bin"


def put_srt_on_path(monkeypatch):
    needs.installed("srt", (PROGRAMS / "srt").exists(), "srt")
    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
