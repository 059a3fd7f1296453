"""What the commands that report on stored sessions share. They take no lock and write nothing."""

import json
import logging
import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ...channels.terminal.text import note, one_line
from ...core.errors import StorageError

if TYPE_CHECKING:
    from ...storage.transcripts import Transcripts


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"Warning: {record.getMessage()}")


@contextmanager
def reading_transcripts(config: Path | None) -> Generator["Transcripts"]:
    from ...config.loading import load_config
    from ...storage.transcripts import Transcripts
    from ..storage import open_shelf

    settings = load_config(config)
    logging.basicConfig(level=logging.WARNING, handlers=[_Notes()])
    try:
        with open_shelf(settings) as shelf:
            yield Transcripts(settings.paths.sessions, shelf)
    except OSError as error:
        raise StorageError(f"A transcript cannot be read: {error}") from error


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    # JSON itself escapes only the controls below the space, and a terminal obeys these too.
    print(re.sub("[\x7f-\x9f\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text))


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Cells are never cut or wrapped, so a session key can be copied."""
    from rich.cells import cell_len

    cells = [[one_line(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
