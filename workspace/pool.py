"""Pairs each session with its workspace and the sandbox that works in it."""

import asyncio
import hashlib
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ..core.errors import SandboxError
from ..core.messages import Origin
from ..core.ports import workspace as ports
from ..core.ports.sandbox import Sandbox
from .folders import workspace_id
from .project import ProjectSandbox, project_of
from .prompt_files import PromptFiles
from .read_only import ReadOnly

MAX_OPEN_WORKSPACES = 1024


@dataclass(frozen=True, slots=True)
class Workspace:
    files: PromptFiles
    sandbox: Sandbox
    is_personal: bool

    @property
    def root(self) -> Path:
        return self.files.project or self.files.root

    @property
    def own_folder(self) -> Path:
        return self.files.root

    async def prompt_sections(self) -> list[str]:
        return await self.files.prompt_sections(self.sandbox)


class Workspaces:
    def __init__(
        self,
        mode: str,
        folder_of: Callable[[str], Path],
        sandbox_for: Callable[[str, Path], Sandbox],
        may_write: Callable[[Origin], bool] = lambda origin: True,
        skills: Collection[str] | None = None,
        by_agent: Mapping[str, str] | None = None,
        files_for: Callable[[Path, Path | None], PromptFiles] = PromptFiles,
    ) -> None:
        """`folder_of` and `sandbox_for` are called in a thread. `skills` names the built-in skills to seed."""
        self._mode, self._by_agent = mode, by_agent
        self._folder_of = folder_of
        self._sandbox_for = sandbox_for
        self._may_write = may_write
        self._skills = skills
        self._files_for = files_for
        self._open: OrderedDict[str, Workspace] = OrderedDict()
        self._in_use = Counter[str]()

    def under(self, may_write: Callable[[Origin], bool], by_agent: Mapping[str, str]) -> Self:
        """Returns a pool with other rules and the same open sandboxes, in which background commands go on."""
        view = copy(self)
        view._may_write, view._by_agent = may_write, by_agent
        return view

    async def open(self, origin: Origin) -> Workspace:
        name = self._name(origin)
        if name not in self._open:
            workspace = await asyncio.to_thread(self._make, origin)
            await workspace.files.prepare(self._skills)
            self._open.setdefault(name, workspace)
        self._open.move_to_end(name)
        workspace = self._open[name]
        if len(self._open) > MAX_OPEN_WORKSPACES:
            idle = next((each for each in self._open if each != name and each not in self._in_use), None)
            if idle is not None:
                await self._open.pop(idle).sandbox.close()
        return workspace if self._may_write(origin) else replace(workspace, sandbox=ReadOnly(workspace.sandbox))

    @contextmanager
    def keeping_open(self, origin: Origin) -> Generator[None]:
        name = self._name(origin)
        self._in_use[name] += 1
        try:
            yield
        finally:
            self._in_use -= Counter([name])

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].sandbox.close()

    def _name(self, origin: Origin) -> str:
        name = workspace_id(self._mode, origin, self._by_agent)
        if project := project_of(origin.key):
            return "project__" + hashlib.sha256(f"{name}\0{project}".encode()).hexdigest()[:32]
        return name

    def _make(self, origin: Origin) -> Workspace:
        name, project = workspace_id(self._mode, origin, self._by_agent), project_of(origin.key)
        if project and not project.is_dir():
            raise SandboxError(f"The project folder {project} no longer exists.")
        root = self._folder_of(name)
        sandbox = self._sandbox_for(name, root)
        if project:
            in_project = self._sandbox_for(self._name(origin), project)
            sandbox = ProjectSandbox(in_project, project, sandbox, root)
        return Workspace(self._files_for(root, project), sandbox, self._mode == "per-user")


@dataclass(frozen=True, slots=True)
class AgentWorkspaces:
    """Opens one agent's workspaces, also when it works as the subagent of another."""

    pool: ports.Workspaces
    agent: str

    async def open(self, origin: Origin) -> ports.Workspace:
        return await self.pool.open(replace(origin, agent=self.agent))

    def keeping_open(self, origin: Origin) -> AbstractContextManager[None]:
        return self.pool.keeping_open(replace(origin, agent=self.agent))
