"""Opens the configured sandbox backend."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module

from ...config.root import Config
from ...core.errors import ConfigError
from ...core.ports.sandbox import Backend
from ...tools.policy import Policy
from ...workspace.folders import workspace_folder
from ...workspace.pool import Workspaces


def check_enforceable(config: Config, policy: Policy, backend: Backend) -> None:
    if config.bot.sandbox.offers_commands and policy.grants_commands_without_writes and not backend.can_run_read_only:
        raise ConfigError(
            "A rule of bot.tools.permissions grants exec without write_file, and this sandbox cannot keep a command"
            " from writing. Deny exec too, or set bot.sandbox.backends.direct.restrict_to_workspace."
        )


@asynccontextmanager
async def open_sandboxes(config: Config, policy: Policy) -> AsyncGenerator[tuple[Backend, Workspaces]]:
    """A backend that cannot start, or cannot enforce a rule, is refused. Nothing falls back to the host."""
    settings = config.bot.sandbox
    module = await asyncio.to_thread(import_module, f"...sandboxes.{settings.backend_module}", __package__)
    async with module.open_backend(config) as backend:
        check_enforceable(config, policy, backend)
        folder_of = partial(workspace_folder, config.paths.workspaces)
        skills, by_agent = config.bot.seeded_skills, config.bot.agents.own_workspaces
        workspaces = Workspaces(settings.mode, folder_of, backend.sandbox, policy.may_write, skills, by_agent)
        try:
            yield backend, workspaces
        finally:
            await workspaces.close()
