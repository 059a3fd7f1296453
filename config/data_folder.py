"""Finds the data folder, also where the rest of ov.conf would not load."""

from pathlib import Path

from .document import read_document, spelling
from .loading import config_from, config_path, load_config
from .paths import DataPaths


def data_paths(flag: Path | None) -> DataPaths:
    """Reads only `storage`, because the other sections may name variables that only the gateway's environment has."""
    path = config_path(flag)
    if not path.exists():
        return load_config(flag).paths
    document = read_document(path)
    return config_from({"storage": document.get(spelling(document, "storage"))}, path).paths
