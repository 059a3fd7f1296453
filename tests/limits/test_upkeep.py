import asyncio
import tarfile
from types import SimpleNamespace

import pytest

from vikinggraph.app.backup import archive
from vikinggraph.app.server import reload_requests
from vikinggraph.config.paths import DataPaths
from vikinggraph.core.errors import BadInput


async def test_the_wait_for_a_reload(tmp_path, shorten):
    shorten(reload_requests, "ANSWER_SECONDS", 60)
    async with reload_requests.taking_requests(DataPaths(tmp_path), asyncio.Future):
        (outcome,) = await asyncio.to_thread(reload_requests.ask_gateways, DataPaths(tmp_path))
    assert "No answer came" in outcome.failure


@pytest.fixture
def source(tmp_path):
    for name in ("source", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "source/file").write_bytes(bytes(100))
    return tmp_path / "source"


def test_the_entries_of_a_backup(tmp_path, source):
    with archive.writing(tmp_path / "a.tgz", tmp_path) as writer:
        writer.entries = 2_000_000 - 1
        writer.add(source / "file", "last")
        with pytest.raises(BadInput, match="2,000,000 files"):
            writer.add(source / "file", "past")


def test_the_depth_of_a_backup(tmp_path, source):
    with archive.writing(tmp_path / "a.tgz", tmp_path) as writer:
        writer.add(source / "file", "a/" * 200 + "file")
        with pytest.raises(BadInput, match="200 folders"):
            writer.add(source / "file", "a/" * 201 + "file")


def test_the_room_for_a_restored_file(tmp_path, source, monkeypatch):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        tar.add(source / "file", "file")
    disk = SimpleNamespace(free=99)
    monkeypatch.setattr(archive.shutil, "disk_usage", lambda _: disk)
    with pytest.raises(BadInput, match="no room"):
        archive.unpack(tmp_path / "a.tgz", tmp_path / "out")
    disk.free = 100
    archive.unpack(tmp_path / "a.tgz", tmp_path / "out")
    assert (tmp_path / "out/file").stat().st_size == 100
