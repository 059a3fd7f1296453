"""The images of a request, as attachments."""

import asyncio
import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from ...core.errors import BadInput, StorageError
from ...core.media import IMAGE_FORMATS, MAX_IMAGE_BYTES, image_type
from ...core.messages import Attachment, new_id
from .requests import Image, ImageUrl
from .wire import invalid

MAX_URL_CHARS = 8192


async def attach(images: Sequence[Image], folder: Path) -> tuple[Attachment, ...]:
    if not images:
        return ()
    try:
        return await asyncio.to_thread(_check_and_save, images, folder)
    except OSError as error:
        raise StorageError(f"The image cannot be saved: {error}") from error


def _check_and_save(images: Sequence[Image], folder: Path) -> tuple[Attachment, ...]:
    attachments: list[Attachment] = []
    uploads: dict[Path, bytes] = {}
    for index, image in enumerate(images):
        source = image.image_url
        try:
            if source.url[:5].lower() == "data:":
                media_type, data = _decode(source.url)
                path = folder.absolute() / f"{hashlib.sha256(data).hexdigest()}.{media_type.removeprefix('image/')}"
                uploads[path] = data
                attachments.append(Attachment(str(path), media_type, path.name, source.detail))
            else:
                attachments.append(_remote(source))
        except BadInput as error:
            raise invalid(("body", "images", index, "image_url", "url"), str(error)) from None
    for path, data in uploads.items():
        _save(path, data)
    return tuple(attachments)


def _decode(url: str) -> tuple[str, bytes]:
    head, _, payload = url.partition(",")
    try:
        data = base64.b64decode(payload.replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise BadInput("The image's data is not valid base64.") from None
    if len(data) > MAX_IMAGE_BYTES:
        raise BadInput(f"The image is larger than {MAX_IMAGE_BYTES // 2**20} MiB.")
    if not (media_type := image_type(data)):
        raise BadInput(f"The data is not a {IMAGE_FORMATS} image.")
    if head.lower() != f"data:{media_type};base64":
        raise BadInput(f"The data is {media_type}, so its URL must start with 'data:{media_type};base64,'.")
    return media_type, data


def _remote(source: ImageUrl) -> Attachment:
    if len(source.url) > MAX_URL_CHARS:
        raise BadInput(f"The image's URL is longer than {MAX_URL_CHARS:,} characters.")
    try:
        url = urlsplit(source.url)
    except ValueError:
        raise BadInput("The image's URL is malformed.") from None
    if url.scheme != "https" or not url.hostname or "@" in url.netloc:
        raise BadInput("An image needs a base64 data URL, or an https URL without credentials.")
    return Attachment(url.geturl(), "image/*", detail=source.detail)


def _save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{new_id()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
