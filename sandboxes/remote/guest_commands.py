"""Runs commands. This runs inside a remote sandbox, so it may use only Python 3.8's standard library.

The servers' own command APIs lose line breaks, mix the streams or keep output without limit. So a detached
supervisor runs each command, and leaves its output and exit code in a folder that the agent polls.
"""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
import time
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any

from .guest_files import replace

STREAMS = ("stdout", "stderr")
_POLL_SECONDS = 5
_BATCH_SECONDS = 0.3
_GRACE_SECONDS = 0.5
_ABANDONED_SECONDS = 120
_DISCARD_SECONDS = 0.02


class _Stream:
    """Writes the start of an output stream to a file at once, and holds its end until the command is over."""

    def __init__(self, file: Path, keep: int) -> None:
        self._file = file.open("ab", buffering=0)
        self._keep = self._room = keep
        self._tail = b""
        self._dropped = 0

    def write(self, data: bytes) -> None:
        head, tail = data[: self._room], self._tail + data[self._room :]
        self._file.write(head)
        self._room -= len(head)
        self._dropped += max(len(tail) - self._keep, 0)
        self._tail = tail[-self._keep :]

    def close(self) -> None:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        self._file.write(gap + self._tail)
        self._file.close()


def start(job: Path, command: str, cwd: Path, env: dict[str, str], keep: int) -> None:
    job.mkdir(parents=True, exist_ok=True)
    streams = [_Stream(job / name, keep) for name in STREAMS]
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            _supervise(job, command, cwd, env, streams)
    finally:
        os._exit(0)


def poll(job: Path, offsets: list[int], stop: bool) -> dict[str, Any]:
    """Wait a little, then give the new output, and the exit code if there is one."""
    os.utime(job)
    if stop:
        (job / "stop").touch()
    files = [job / name for name in STREAMS]
    began = time.monotonic()
    while not (job / "code").exists() and (waited := time.monotonic() - began) < _POLL_SECONDS:
        if not stop and waited > _BATCH_SECONDS and [file.stat().st_size for file in files] != offsets:
            break
        time.sleep(0.01)
    code = int((job / "code").read_text()) if (job / "code").exists() else None
    output = [b64encode(file.read_bytes()[offsets[index] :]).decode() for index, file in enumerate(files)]
    return {"code": code, "output": output}


def _supervise(job: Path, command: str, cwd: Path, env: dict[str, str], streams: list[_Stream]) -> None:
    pipes = [os.pipe() for _ in streams]
    reading = {pipes[index][0]: stream for index, stream in enumerate(streams)}
    code = 126
    try:
        process = subprocess.Popen(
            (shutil.which("bash") or "/bin/sh", "-c", command),
            cwd=cwd,
            env=env,
            stdout=pipes[0][1],
            stderr=pipes[1][1],
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        streams[1].write(f"The command could not be started: {error}.".encode())
        process = None
    for _, end in pipes:
        os.close(end)
    if process:
        while process.poll() is None and _is_wanted(job):
            _pump(reading, 0.02)
        if process.poll() is None:
            for number, seconds in ((signal.SIGTERM, _GRACE_SECONDS), (signal.SIGKILL, 0)):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, number)
                _drain(reading, seconds)
        code = process.wait()
        _drain(reading, 0.1)
    for stream in streams:
        stream.close()
    replace(job / "code", str(code if code >= 0 else 128 - code).encode())
    # A background child's later output is read and dropped, or it would die of a broken pipe.
    while reading:
        for descriptor in select.select(list(reading), [], [])[0]:
            if not os.read(descriptor, 2**16):
                del reading[descriptor]
        time.sleep(_DISCARD_SECONDS)


def _is_wanted(job: Path) -> bool:
    try:
        return not (job / "stop").exists() and time.time() - job.stat().st_mtime < _ABANDONED_SECONDS
    except FileNotFoundError:
        return False


def _drain(reading: dict[int, _Stream], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while reading and time.monotonic() < deadline:
        _pump(reading, 0.02)


def _pump(reading: dict[int, _Stream], seconds: float) -> None:
    for descriptor in select.select(list(reading), [], [], seconds)[0]:
        if data := os.read(descriptor, 2**16):
            reading[descriptor].write(data)
        else:
            del reading[descriptor]
