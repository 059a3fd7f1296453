"""Attaches the generated images that a reply names as `send://<file>`, an address that no platform can show."""

import mimetypes
import re
from pathlib import Path

from ...core.messages import Attachment

NAMED_IMAGES = 8
_NAME = r"send://([\w-]{1,80}\.(?:png|jpe?g|gif|webp))\b"
_REFERENCE = re.compile(rf"!?\[([^\[\]\n]{{0,300}})\]\({_NAME}\)|{_NAME}", re.ASCII)


def take_images(text: str, folder: Path) -> tuple[str, list[Attachment]]:
    """Returns the text with a caption in place of each reference, and the images. Does blocking file I/O."""
    images: dict[str, Attachment] = {}

    def caption(reference: re.Match[str]) -> str:
        name = reference[2] or reference[3]
        if name not in images:
            if len(images) == NAMED_IMAGES or not (folder / name).is_file():
                return reference[0]
            images[name] = Attachment(str(folder / name), mimetypes.guess_type(name)[0] or "image/webp", name)
        return (reference[1] or "").strip() or "(image)"

    return _REFERENCE.sub(caption, text), [*images.values()]
