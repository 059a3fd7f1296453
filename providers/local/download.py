"""Downloads a model into the cache, going on from wherever an earlier attempt stopped."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

import httpx
from filelock import AsyncFileLock
from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from ...core.errors import ModelError
from .hub import Hub, HubFile
from .notice import tell
from .resources import check_disk, check_memory
from .source import HubModel


async def download(model: HubModel, window: int) -> Path:
    """Return the whole, verified file. Nothing is fetched unless this machine can store it and run it."""
    async with _open_hub(model) as hub:
        file = await hub.find(model)
        path = model.folder / file.name
        await asyncio.to_thread(_check_room, file, path, window)
        await asyncio.to_thread(path.parent.mkdir, parents=True, exist_ok=True)
        async with AsyncFileLock(f"{path}.lock"):  # Another process may be fetching the same file.
            if not await asyncio.to_thread(path.exists):
                await _fetch(hub, file, path)
        return path


async def check_download(model: HubModel, window: int) -> str:
    """Make the checks that come before a download, and say what it would fetch."""
    async with _open_hub(model) as hub:
        file = await hub.find(model)
        await asyncio.to_thread(_check_room, file, model.folder / file.name, window)
    return f"The first message downloads {file.repository}/{file.name} ({decimal(file.size)}). There is room for it."


@asynccontextmanager
async def _open_hub(model: HubModel) -> AsyncGenerator[Hub]:
    try:
        async with aclosing(await asyncio.to_thread(Hub)) as hub:
            yield hub
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ModelError(
            f"Could not download {model.repository} ({type(error).__name__}). Check the network and HF_ENDPOINT, "
            "then try again: the download goes on where it stopped."
        ) from error
    except OSError as error:
        raise ModelError(f"Could not store the embedded model in {model.folder}: {error.strerror}.") from error


def _check_room(file: HubFile, path: Path, window: int) -> None:
    check_memory(file.size, window)
    check_disk(path.parent, file.size - _size(_partial(path, file.sha256)))


async def _fetch(hub: Hub, file: HubFile, path: Path) -> None:
    partial = _partial(path, file.sha256)
    received = await asyncio.to_thread(_resume, path, partial)
    verb = "Resuming the download of" if received else "Downloading"
    tell(f"{verb} {file.repository}/{file.name} ({decimal(file.size)}) into {path.parent}")
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    with (
        Progress(*columns, console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False) as bar,
        await asyncio.to_thread(partial.open, "ab") as target,
    ):
        task = bar.add_task("", total=file.size, completed=received)
        while received < file.size:
            before = received
            # A lost connection is opened again for as long as each one brings something.
            with suppress(httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError):
                async with aclosing(hub.read(file, received)) as stream:
                    async for data in stream:
                        received += await asyncio.to_thread(target.write, data)
                        bar.update(task, completed=received)
                        if received > file.size:
                            break
            if received == before:
                raise httpx.ReadError("The hub sends nothing more.")
    await asyncio.to_thread(_finish, partial, path, file.sha256)


def _resume(path: Path, partial: Path) -> int:
    """Return how many bytes are here already. Parts of an older version of the file are deleted."""
    for other in set(path.parent.glob(f"{path.name}.*.partial")) - {partial}:
        other.unlink()
    return _size(partial)


def _partial(path: Path, sha256: str) -> Path:
    return path.with_name(f"{path.name}.{sha256}.partial")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _finish(partial: Path, path: Path, sha256: str) -> None:
    with partial.open("rb") as content:
        is_whole = hashlib.file_digest(content, "sha256").hexdigest() == sha256
    if not is_whole:
        partial.unlink()
        raise ModelError(f"The download of {path.name} does not match its checksum, so it was deleted. Try again.")
    partial.replace(path)
