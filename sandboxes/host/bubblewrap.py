"""Confines the `direct` backend's commands with bubblewrap."""

import asyncio
import shutil
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import ConfigError
from .confinement import HostView, Launch

ADVICE = (
    "Install bubblewrap (Linux only) and allow unprivileged user namespaces, choose another bot.sandbox.backend,"
    " or set bot.sandbox.backends.direct.allow_exec to false."
)
TMP_BYTES = 2**30
# We leave out --new-session, because `Processes` starts a session and ends the sandbox through its group.
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent")


def find_bubblewrap() -> str:
    if program := shutil.which("bwrap"):
        return program
    raise ConfigError(f"restrict_to_workspace needs bwrap, which is not on the PATH. {ADVICE}")


@dataclass(frozen=True, slots=True)
class Bubblewrap:
    program: str
    view: HostView
    root: Path
    extra_root: Path | None
    allow_network: bool

    @property
    def description(self) -> str:
        network = "They can use the network." if self.allow_network else "There is no network."
        return (
            "Commands run in a Linux sandbox that shows only that and the system's programs. "
            f"Jobs started with & and /tmp end with each command. {network}"
        )

    @asynccontextmanager
    async def launch(
        self, command: str, cwd: Path, environment: Mapping[str, str], read_only: bool
    ) -> AsyncGenerator[Launch]:
        yield await asyncio.to_thread(self._launch, command, cwd, environment, read_only)

    def _launch(self, command: str, cwd: Path, environment: Mapping[str, str], read_only: bool) -> Launch:
        network = ["--share-net"] if self.allow_network else []
        mounts = [str(word) for mount in self._mounts(read_only) for word in mount]
        shell = self.view.find("bash") or "/bin/sh"
        argv = [self.program, *_ISOLATION, *network, *mounts, "--chdir", str(cwd), "--", shell, "-c", command]
        own = {"HOME": str(self.root), "TMPDIR": "/tmp", "PATH": self.view.search_path()}
        return Launch(argv, Path("/"), {**environment, **own})

    def _mounts(self, read_only: bool) -> Iterator[tuple[object, ...]]:
        """Yield the mounts in order, since a later one covers an earlier one."""
        yield "--proc", "/proc", "--dev", "/dev", "--size", TMP_BYTES, "--tmpfs", "/tmp"
        for path in self.view.system:
            # Binding what /lib leads to would show /usr/lib a second time, with nothing in it hidden.
            is_alias = path.is_symlink() and path.is_dir() and self.view.shows(str(path))
            yield ("--symlink", path.resolve(), path) if is_alias else ("--ro-bind-try", path, path)
        covered = [path for path in self.view.hidden if path.is_dir()]
        yield from (("--tmpfs", path) for path in covered)
        yield from (("--ro-bind", "/dev/null", path) for path in self.view.hidden if path.is_file())
        for folder in filter(None, (self.extra_root, self.root)):
            yield "--ro-bind" if read_only else "--bind", folder, folder
        # Without this, a write outside the workspace would seem to work and then be lost.
        yield from (("--remount-ro", path) for path in ("/", *covered) if path != self.extra_root)
