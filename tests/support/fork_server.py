"""Starts `vikingbot` processes by forking one that has done the imports, which take over a second.

Each is a real process with its own arguments, environment, pipes, signals and exit code. The server is this file, run
as a program. For every request it forks a monitor, which forks the command and reports its id and its exit code.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

PRELOADED = ["vikinggraph.app.cli", "vikinggraph.app.server.gateway", "vikinggraph.channels.terminal.conversation"]
READ_AT_START = ("PYTHON", "SSL_", "LANG", "LC_")
"""The interpreter and the preloaded libraries read these variables once, so a change needs a new interpreter."""


def _read_at_start(environment):
    return {
        name: value for name, value in environment.items() if name.startswith(READ_AT_START) and name != "PYTHONPATH"
    }


class ForkedProcess:
    """The parts of `asyncio.subprocess.Process` that tests use."""

    def __init__(self, pid, reports, stdin, stdout, stderr):
        self.pid, self.stdin, self.stdout, self.stderr = pid, stdin, stdout, stderr
        self.returncode = None
        self._ended = asyncio.create_task(self._watch(reports))

    async def _watch(self, reports):
        self.returncode = int(await reports.readline())
        return self.returncode

    async def wait(self):
        return await asyncio.shield(self._ended)

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    async def communicate(self, text=b""):
        self.stdin.write(text)
        self.stdin.close()
        stdout, stderr, _ = await asyncio.gather(self.stdout.read(), self.stderr.read(), self.wait())
        return stdout, stderr


async def _reader(file, ours):
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), file
    )
    ours.callback(transport.close)
    return reader


class ForkServer:
    def __init__(self, requests, environment):
        self.requests, self.environment = requests, environment

    def can_start(self, environment, options):
        return set(options) <= {"stderr"} and _read_at_start(environment) == _read_at_start(self.environment)

    async def start(self, argv, cwd, environment, ours, stderr=None):
        """Start a command. The exit stack `ours` closes this end of its pipes."""
        with ExitStack() as theirs:

            def pipe():
                reading, writing = os.pipe()
                return os.fdopen(reading, "rb", 0), os.fdopen(writing, "wb", 0)

            async def output():
                reading, writing = pipe()
                return await _reader(reading, ours), theirs.enter_context(writing)

            their_stdin, writing = pipe()
            theirs.enter_context(their_stdin)
            stdin, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, writing)
            ours.callback(stdin.close)
            stdout, their_stdout = await output()
            stderr, their_stderr = (None, stderr) if stderr else await output()
            reports, their_reports = await output()
            request = json.dumps([list(map(str, argv)), str(cwd), environment], default=os.fspath)
            files = (their_stdin, their_stdout, their_stderr, their_reports)
            socket.send_fds(self.requests, [request.encode()], [file.fileno() for file in files])
        pid = await reports.readline()
        assert pid, "The fork server has ended. Its error is in the output of the first test that used it."
        return ForkedProcess(int(pid), reports, stdin, stdout, stderr)


@contextmanager
def fork_server(*modules):
    """Yield the server, or None where forking is unsafe, as it is on macOS. It imports `modules` too."""
    if sys.platform != "linux":
        yield None
        return
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        # Standard output is a pipe, as it is for the commands, so that Python sets it up in the same way.
        command = [sys.executable, "-P", __file__, str(theirs.fileno()), *modules]
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process, ours:
        yield ForkServer(ours, dict(os.environ))


def _next_request(requests):
    """Return in a new monitor process for each request. The server itself exits when the tests hang up."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so the system reaps the monitors
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 2**20, 4)
        if not request:
            os._exit(0)
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return json.loads(request), descriptors
        for descriptor in descriptors:
            os.close(descriptor)


def _serve(descriptor, modules):
    gc.disable()
    for module in (*PRELOADED, *modules):
        import_module(module)
    gc.freeze()
    gc.enable()
    with socket.socket(fileno=descriptor) as requests:
        (argv, cwd, environment), (*streams, reports) = _next_request(requests)

    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        try:
            os.write(reports, b"%d\n" % pid)
            os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)

    os.close(reports)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = argv
    import_module("vikinggraph.app.cli").main()


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2:])
