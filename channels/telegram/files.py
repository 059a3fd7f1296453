"""Downloads and transcribes what is attached to a Telegram message."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import quote

from telegram import Bot, Message
from telegram.error import TelegramError

from ...core.errors import ModelError
from ...providers.media.transcription import MODEL, transcribe
from ..chat.adapter import RemoteFile, Unreadable
from .client import TRANSFER_SECONDS, cause_of

_SPEECH_ENDINGS = (".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav")


class Files:
    def __init__(self, bot: Bot, groq_key: str, groq_base: str) -> None:
        self._bot, self._groq_key, self._groq_base = bot, groq_key, groq_base

    def of(self, message: Message) -> Iterator[RemoteFile]:
        if message.photo:
            file, name = max(message.photo, key=lambda size: size.width * size.height), "photo.jpg"
        elif message.voice:
            file, name = message.voice, "voice.ogg"
        elif message.video_note:
            file, name = message.video_note, "video.mp4"
        elif file := message.audio or message.video or message.document:
            name = file.file_name or ("audio.mp3" if message.audio else "video.mp4" if message.video else "file")
        else:
            return
        ending = PurePosixPath(name).suffix.lower()
        is_speech = message.voice or (message.audio and self._groq_key and ending in _SPEECH_ENDINGS)
        listen = partial(self._transcribe, f"speech{ending}") if is_speech else None
        yield RemoteFile(name, partial(self._download, file.file_id), file.file_size, listen, f"groq/{MODEL}")

    async def _download(self, file_id: str, limit: int) -> bytes:
        try:
            # The SDK's `get_file` is not used, since it would open a path on this machine if the server named one.
            file = await self._bot.do_api_request("getfile", {"file_id": file_id})
            if file.get("file_size", 0) > limit or not file.get("file_path"):
                raise Unreadable("it is too large to download")
            url = f"{self._bot.base_file_url}/{quote(file['file_path'])}"
            return await self._bot.request.retrieve(url, read_timeout=TRANSFER_SECONDS)
        except TelegramError as error:
            raise Unreadable(f"Telegram did not hand it over: {cause_of(error)}") from None

    async def _transcribe(self, name: str, audio: bytes) -> str:
        if not self._groq_key:
            raise Unreadable("voice needs a Groq key: set groq_api_key or GROQ_API_KEY")
        try:
            return await transcribe(audio, name, api_key=self._groq_key, api_base=self._groq_base)
        except ModelError as error:
            raise Unreadable(str(error)) from None
