"""Decides which images and files a message may carry."""

import re

from .errors import BadInput

MAX_IMAGES = 4
MAX_IMAGE_BYTES = 20 * 2**20
MAX_IMAGE_URL_CHARS = 8192
MAX_UPLOADS = 10
MAX_UPLOAD_BYTES = 20 * 2**20
IMAGE_FORMATS = "PNG, JPEG, GIF or WebP"

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def image_type(data: bytes) -> str | None:
    """Returns the media type that the first 12 bytes show, or None if models do not take it as an image."""
    return next((name for name, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)


def check_image_url(url: str) -> None:
    if len(url) > MAX_IMAGE_URL_CHARS:
        raise BadInput(f"The image's URL is longer than {MAX_IMAGE_URL_CHARS:,} characters.")
