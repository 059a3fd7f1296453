"""`vikingbot heartbeat`: which sessions take part in the heartbeat."""

from pathlib import Path
from typing import Annotated

import typer

from ....channels.terminal.text import one_line
from .reports import choose_session, reading_transcripts
from .shared import ConfigOption, read_config, with_store

heartbeat = typer.Typer(no_args_is_help=True, help="Opt a session out of the heartbeat, or into it.")
Session = Annotated[str, typer.Argument(metavar="SESSION", help="A session key, a chat id or an HTTP session id.")]


@heartbeat.command()
def off(session: Session, config: ConfigOption = None) -> None:
    """Run no heartbeat in this session."""
    _set(session, config, skip=True)


@heartbeat.command()
def on(session: Session, config: ConfigOption = None) -> None:
    """Let heartbeats run in this session, even if it is a terminal's."""
    _set(session, config, skip=False)


def _set(session: str, config: Path | None, skip: bool) -> None:
    from ....storage.store import Store

    with reading_transcripts(config) as transcripts:
        key = choose_session(session, transcripts.sessions())

    async def write(store: Store) -> None:
        await store.sessions.find(key)  # This records its last activity before the file changes.
        await store.sessions.change_metadata(key, lambda metadata: metadata.update(skip_heartbeat=skip))

    with_store(read_config(config), write)
    print(one_line(f"Heartbeat is {'off' if skip else 'on'} for {key}."))
