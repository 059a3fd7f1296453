"""`vikingbot status`: what a run would use. It prints no secret, and asks no server but that of the memory."""

from ....channels.terminal.text import one_line
from .shared import ConfigOption


def status(config: ConfigOption = None) -> None:
    """Show the configuration, folders and model in use."""
    from ....config.loading import config_from, config_path, load_config
    from ..status_rows import status_rows

    path = config_path(config)
    settings = load_config(config) if path.exists() else config_from({}, None)
    for label, text in status_rows(settings, path):
        print(f"{label + ':' if label else '':<11}{one_line(text)}")
