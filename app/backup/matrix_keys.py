"""Carries Matrix's encryption keys, which lie outside the data folder, among a backup's credentials."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from ...config.channels.matrix import MatrixChannel
from ...config.document import LITERAL_DOLLAR, spelling
from ...config.paths import DataPaths
from ...config.root import Config
from ...core.errors import StorageError


def keys_in(paths: DataPaths) -> Path:
    return paths.credentials / "matrix"


def copy_keys(config: Config, target: Path) -> list[Path]:
    """Does blocking I/O, and returns the copies. SQLite makes them, because a gateway may be writing."""
    folders = {Path(each.key_folder).expanduser() for each in config.bot.channels if isinstance(each, MatrixChannel)}
    files = {target / file.name: file for folder in sorted(folders) for file in folder.glob("*.sqlite3")}
    for copy, file in files.items():
        copy.touch(0o600)
        try:
            with closing(sqlite3.connect(file)) as reader, closing(sqlite3.connect(copy)) as writer:
                reader.backup(writer)
        except sqlite3.DatabaseError as error:
            raise StorageError(f"Matrix's keys in {file} cannot be copied: {error}") from error
    return [*files]


def use_restored_keys(bot: dict[str, Any], paths: DataPaths) -> None:
    """Changes `key_folder` in a new ov.conf, so that a restore need not write where the archive says."""
    channels = bot.get(spelling(bot, "channels"))
    for entry in channels if isinstance(channels, list) else ():
        if isinstance(entry, dict) and str(entry.get(spelling(entry, "type"))).strip().lower() == "matrix":
            entry[spelling(entry, "key_folder")] = str(keys_in(paths)).replace("$", LITERAL_DOLLAR)
