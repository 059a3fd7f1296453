"""`vikingbot service`: the gateway as a service of the current user."""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ....core.errors import BadInput
from .shared import ConfigOption, read_config

if TYPE_CHECKING:
    from ...service.launchd import Launchd
    from ...service.systemd import Systemd

service = typer.Typer(help="Run the gateway in the background, with systemd or launchd.", no_args_is_help=True)
NameOption = Annotated[str, typer.Option(help="The service's name, which tells several installations apart.")]
NAME = "vikingbot"


@service.command()
def install(name: NameOption = NAME, config: ConfigOption = None) -> None:
    """Start the gateway now, at each login and after a crash. Installing again updates and restarts it."""
    from ...service.definition import service_for

    manager, definition = _manager(name), service_for(read_config(config))
    manager.install(definition)
    print(f"Installed {manager.file}. The service is {manager.state().text}.")
    print(f"Copied these variables to {manager.environment_file}: {', '.join(sorted(definition.environment))}")
    print(manager.advice)


@service.command()
def status(name: NameOption = NAME) -> None:
    """Say whether the service is running. The exit code is 0 if it is, and otherwise 3."""
    if not (manager := _manager(name)).file.exists():
        print(f"The service {name} is not installed.")
        raise typer.Exit(3)
    state = manager.state()
    print(f"The service {name} is {state.text}.\n{manager.advice}")
    raise typer.Exit(0 if state.is_running else 3)


@service.command()
def uninstall(name: NameOption = NAME) -> None:
    """Stop and remove the service. The settings and the data stay."""
    if (manager := _manager(name)).file.exists():
        manager.uninstall()
        print(f"Stopped the service and removed {manager.file}.")
    else:
        print(f"The service {name} is not installed.")


def _manager(name: str) -> "Launchd | Systemd":
    from ...service.launchd import Launchd
    from ...service.systemd import Systemd

    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise BadInput("--name takes up to 64 letters, digits, dots, hyphens and underscores.")
    return Launchd(name) if sys.platform == "darwin" else Systemd(name)
