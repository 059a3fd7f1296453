"""Adapts one Slack app to the channel interface, over Socket Mode."""

import json

from ...config.channels.slack import SlackChannel
from ..chat.adapter import Adapter, File, Host, Origin, Part, Traits
from .api import Api, logging_in
from .blocks import blocks_of
from .events import Events
from .mrkdwn import Mrkdwn, escape
from .socket_mode import SocketMode


class SlackAdapter(Adapter):
    traits = Traits(max_length=4000, max_upload_bytes=50 * 2**20, send_seconds=1, edit_seconds=1.5)

    def __init__(self, settings: SlackChannel) -> None:
        self._api = Api(settings)
        self._events = Events(settings, self._api)
        self._socket = SocketMode(self._api, self._events.take)

    async def listen(self, host: Host) -> None:
        with logging_in("bot_token"):
            self._events.bot_user = (await self._api.call("auth.test")).get("user_id", "")
        with logging_in("app_token"):
            await self._socket.run(host)

    async def check(self) -> None:
        with logging_in("bot_token"):
            await self._api.call("auth.test")
        with logging_in("app_token"):
            await self._api.socket_address()  # A second socket would get a share of the events, so none is opened.

    async def send(self, origin: Origin, part: Part) -> str:
        sent = await self._api.call(
            "chat.postMessage",
            channel=origin.key.chat_id,
            thread_ts=origin.metadata.get("thread"),
            mrkdwn="false" if part.plain else "true",
            unfurl_links="false",  # A preview would fetch whatever address the model wrote.
            unfurl_media="false",
            blocks=json.dumps(blocks_of(part)) if part.choices else None,
            **_content(part),
        )
        return sent.get("ts", "")

    async def edit(self, origin: Origin, message_id: str, part: Part) -> None:
        # chat.update has no `mrkdwn` switch. Plain text goes in a block, which a later edit must clear.
        blocks = json.dumps(blocks_of(part) if part.plain or part.choices else [])
        await self._api.call("chat.update", channel=origin.key.chat_id, ts=message_id, blocks=blocks, **_content(part))

    async def remove_buttons(self, origin: Origin, message_id: str, part: Part) -> None:
        blocks = json.dumps(blocks_of(part))
        await self._api.call("chat.update", channel=origin.key.chat_id, ts=message_id, blocks=blocks, **_content(part))

    async def send_file(self, origin: Origin, file: File) -> None:
        slot = await self._api.call("files.getUploadURLExternal", filename=file.name, length=len(file.data))
        await self._api.upload(slot.get("upload_url", ""), file.data)
        await self._api.call(
            "files.completeUploadExternal",
            files=json.dumps([{"id": slot["file_id"]}]),
            channel_id=origin.key.chat_id,
            thread_ts=origin.metadata.get("thread"),
        )

    async def show_activity(self, origin: Origin) -> None:
        if message := origin.metadata.get("message"):
            await self._api.call("reactions.add", channel=origin.key.chat_id, timestamp=message, name="eyes")

    def render(self, markdown: str) -> str:
        return Mrkdwn().render(markdown)

    def length(self, text: str, plain: bool) -> int:
        """Counts bytes, which is the strictest reading of Slack's limit."""
        return len((escape(text) if plain else text).encode(errors="replace"))

    async def close(self) -> None:
        await self._socket.close()
        await self._api.close()


def _content(part: Part) -> dict[str, str]:
    """With `parse` at none and no `link_names`, Slack does not turn a bare @here into a ping."""
    return {"text": escape(part.text) if part.plain else part.text, "parse": "none"}
