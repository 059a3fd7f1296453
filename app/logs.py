"""Where log records go: warnings to stderr, our own debug records to a file."""

import logging
import os
import time
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ..channels.terminal.text import one_line, printable
from ..core.errors import StorageError

ROTATE_BYTES = 10 * 10**6
ROTATED_FILES = 5
KEEP_SECONDS = 7 * 24 * 3600


class _Brief(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return one_line(f"{record.levelname.capitalize()}: {record.getMessage()}")


class _Detailed(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def set_up_logging(folder: Path, *, verbose: bool) -> None:
    """Call once, before the event loop starts. Libraries stay at warnings: their debug records can hold secrets."""
    screen = logging.StreamHandler()
    screen.setLevel(logging.DEBUG if verbose else logging.WARNING)
    screen.setFormatter(_Detailed() if verbose else _Brief())
    logging.basicConfig(level=logging.WARNING, handlers=[screen, _debug_file(folder)], force=True)
    logging.getLogger("vikinggraph").setLevel(logging.DEBUG)
    logging.captureWarnings(True)


def _debug_file(folder: Path) -> logging.Handler:
    chosen = os.environ.get("VIKINGBOT_LOG_FILE")
    path = Path(chosen).expanduser() if chosen else folder / f"vikingbot.debug.{os.getpid()}.log"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        handler = RotatingFileHandler(path, maxBytes=ROTATE_BYTES, backupCount=ROTATED_FILES, encoding="utf-8")
        _remove_old_logs(folder)
    except OSError as error:
        raise StorageError(f"Cannot write the log {path}: {error.strerror}.") from error
    handler.setFormatter(_Detailed())
    return handler


def _remove_old_logs(folder: Path) -> None:
    oldest = time.time() - KEEP_SECONDS
    for log in folder.glob("vikingbot.debug.*"):
        try:
            if log.stat().st_mtime < oldest:
                log.unlink()
        except FileNotFoundError:  # another process got there first
            continue
