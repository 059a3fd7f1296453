"""The `srt` backend: commands on this machine under Anthropic's sandbox runtime."""

import asyncio
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...config.root import Config
from ...config.sandbox import SrtSettings
from ...core.errors import ConfigError, SandboxError
from ..network import allows
from .confinement import HostView, Launch, check_writable, is_within
from .direct import DirectSandbox, try_out
from .files import HostFiles

_SETTING = "bot.sandbox.backends.srt"
_ADVICE = (
    "Install Node.js and run: npm install -g @anthropic-ai/sandbox-runtime@0.0.78. On Linux, install bubblewrap, socat"
    f" and ripgrep too, and allow unprivileged user namespaces. Check the rules in {_SETTING}."
)
_WILDCARD = re.compile(r"[*?\[\]]")
# srt opens this to every sandbox of the machine.
_COMMON_FOLDER = "/tmp/claude"


@dataclass(frozen=True, slots=True)
class SrtBackend:
    settings: SrtSettings
    node: str
    script: Path
    view: HostView
    writable: list[Path]
    pass_env: list[str]
    can_run_read_only = True

    def sandbox(self, workspace_id: str, root: Path) -> DirectSandbox:
        root, rules = root.resolve(), self.settings.filesystem
        srt = _Srt(self, root, _paths(rules.deny_read, root), _paths(rules.deny_write, root))
        # For file tools as for commands, hiding a folder above the workspace does not hide the workspace.
        hidden = [path for path in srt.deny_read if not root.is_relative_to(path.resolve())]
        files = HostFiles(root, deny_read=hidden, deny_write=srt.deny_write)
        return DirectSandbox(root, pass_env=self.pass_env, files=files, confinement=srt)

    def allows_host(self, host: str) -> bool:
        return allows(host, self.settings.network.allowed_domains, self.settings.network.denied_domains)


@dataclass(frozen=True, slots=True)
class _Srt:
    backend: SrtBackend
    root: Path
    deny_read: list[Path]
    deny_write: list[Path]

    @property
    def view(self) -> HostView:
        return HostView(self.backend.view.system, (*self.backend.view.hidden, *self.deny_read))

    @property
    def description(self) -> str:
        network, rules = self.backend.settings.network, self.backend.settings.filesystem
        lists = {
            "Commands can also change": map(str, self.backend.writable),
            "Hidden": rules.deny_read,
            "Read-only": rules.deny_write,
            "The network reaches, through a proxy, only": network.allowed_domains,
            "Blocked": network.denied_domains if network.allowed_domains else [],
        }
        sentences = [
            "Commands run in a sandbox that shows only that and the system's programs.",
            "Jobs started with & and temporary files end with each command.",
            *(f"{label}: {text}." for label, items in lists.items() if (text := ", ".join(items))),
            *([] if network.allowed_domains else ["There is no network."]),
        ]
        return " ".join(sentences)

    @asynccontextmanager
    async def launch(
        self, command: str, cwd: Path, environment: Mapping[str, str], read_only: bool
    ) -> AsyncGenerator[Launch]:
        # The path must be short, because srt keeps its sockets here.
        scratch = await asyncio.to_thread(tempfile.TemporaryDirectory, prefix="srt-", ignore_cleanup_errors=True)
        try:
            yield await asyncio.to_thread(self._launch, Path(scratch.name), command, cwd, environment, read_only)
        finally:
            await asyncio.shield(asyncio.to_thread(scratch.cleanup))

    def _launch(
        self, scratch: Path, command: str, cwd: Path, environment: Mapping[str, str], read_only: bool
    ) -> Launch:
        scratch = scratch.resolve()
        settings, sockets, temporary = scratch / "settings.json", scratch / "run", scratch / "tmp"
        sockets.mkdir()
        temporary.mkdir()
        settings.write_text(json.dumps(self._rules(sockets, temporary, read_only)))
        inside = {"HOME": self.root, "TMPDIR": temporary, "PATH": self.view.search_path()}
        shell = ["env", *(f"{name}={value}" for name, value in inside.items()), "bash", "-c", command]
        line = f"cd {shlex.quote(str(cwd))} && exec {shlex.join(shell)}"
        argv = [self.backend.node, str(self.backend.script), "--settings", str(settings), "-c", line]
        # srt itself is not confined and leaves files in the folder where it starts, so it starts in a scratch one.
        return Launch(argv, scratch, {**environment, "TMPDIR": str(sockets)})

    def _rules(self, sockets: Path, temporary: Path, read_only: bool) -> dict[str, Any]:
        network, own = self.backend.settings.network, [self.root, *self.backend.writable]
        if _WILDCARD.search(str(self.root)):
            raise SandboxError(f"srt would read the path {self.root} as a pattern. Rename it, without * ? [ and ].")
        helpers = self.backend.script.parent.parent / "vendor"
        # In srt an allowed path beats the same path denied, and a denied folder above it.
        shown = [path for path in (*self.view.system, *own) if path == self.root or not is_within(path, self.deny_read)]
        files = {
            "denyRead": ["/", _COMMON_FOLDER, *self.view.hidden],
            "allowRead": [*shown, helpers, sockets, temporary],
            "allowWrite": [temporary, *(path for path in own if path in shown and not read_only)],
            "denyWrite": [_COMMON_FOLDER, *self.deny_write],
        }
        return {
            "network": {
                "allowedDomains": network.allowed_domains,
                "deniedDomains": network.denied_domains,
                "allowLocalBinding": network.allow_local_binding,
            },
            "filesystem": {rule: list(map(str, paths)) for rule, paths in files.items()},
        }


def _paths(entries: Iterable[str], root: Path) -> list[Path]:
    return [root / os.path.expanduser(entry.removesuffix("/**")) for entry in entries]  # noqa: PTH111 (never raises)


def _prepare(config: Config) -> SrtBackend:
    settings = config.bot.sandbox.backends.srt
    for rule, entries in settings.filesystem.model_dump().items():
        for entry in entries:
            if _WILDCARD.search(entry.removesuffix("/**")):
                raise ConfigError(
                    f"{_SETTING}.filesystem.{rule}: srt cannot enforce the pattern {entry!r} everywhere."
                    " Name each file or folder."
                )
    # Relative entries lie in the workspace, and commands have a /tmp of their own: both are writable already.
    outside = [path for path in _paths(settings.filesystem.allow_write, Path()) if path.is_absolute()]
    writable = [path.resolve() for path in outside if path != Path("/tmp")]
    check_writable(config, f"{_SETTING}.filesystem.allow_write", writable)
    node, program = shutil.which(settings.node_path), shutil.which("srt")
    if not node:
        raise ConfigError(f"{_SETTING}.node_path: {settings.node_path!r} was not found. {_ADVICE}")
    if not program or (script := Path(program).resolve()).suffix != ".js":
        raise ConfigError(f"The srt backend needs npm's srt command on the PATH. {_ADVICE}")
    view = HostView.of(config)
    return SrtBackend(settings, str(Path(node).absolute()), script, view, writable, config.bot.tools.exec.pass_env)


@asynccontextmanager
async def open_backend(config: Config) -> AsyncGenerator[SrtBackend]:
    backend = await asyncio.to_thread(_prepare, config)
    await try_out(backend, "srt", _ADVICE)
    yield backend
