"""Decides what `--quick` leaves out.

Whatever starts a server or another costly part says so here, so no test has to declare what it needs.
"""

import shutil

import pytest

quick = False


def costly(what):
    """Skip the current test in a quick run."""
    if quick:
        pytest.skip(f"A quick run leaves out {what}.")


def installed(what, found, rig):
    """Check the result of looking for a program that scripts/rigs/`rig` installs, and return it."""
    costly(what)
    assert found, f"This test needs {what}: run scripts/rigs/{rig}."
    return found


def bubblewrap():
    installed("bubblewrap", shutil.which("bwrap"), "debian")
