"""One Discord bot account."""

import asyncio
import io
import json
import logging
import re
from collections.abc import Callable, Coroutine
from typing import Any

from ...config.channels import DiscordChannel
from ..chat.adapter import Adapter, ChannelDown, DeliveryFailed, File, Host, Incoming, Origin, Part, Traits
from .gateway import Gateway
from .markup import DiscordMarkup
from .reading import Reader, read_press
from .rest import HistoryHidden, Rest

log = logging.getLogger(__name__)
MAX_WAITING_MESSAGES = 1000
_MESSAGES = "/channels/{channel_id}/messages"
_NO_PINGS = {"allowed_mentions": {"parse": [], "replied_user": False}}
_COMPONENT_INTERACTION = 3
_ROW, _BUTTON, _GREY = 1, 2, 2


class DiscordAdapter(Adapter):
    traits = Traits(max_length=2000, max_upload_bytes=10 * 2**20, send_seconds=1, edit_seconds=1.2, activity_seconds=8)

    def __init__(self, settings: DiscordChannel) -> None:
        # We report each failure once, ourselves. The SDK's debug lines also hold people's messages.
        logging.getLogger("discord").setLevel(logging.CRITICAL)
        self._rest = Rest(settings)
        self._gateway = Gateway(settings, self._rest)
        self._reader = Reader(needs_mention=settings.group_policy == "mention")
        self._waiting: set[asyncio.Task[None]] = set()

    async def listen(self, host: Host) -> None:
        async def hear(event: str, data: dict[str, Any]) -> None:
            if event == "MESSAGE_CREATE":
                await self._start(_pass_on(host, self._reader.read, data))
            elif event == "INTERACTION_CREATE" and data["type"] == _COMPONENT_INTERACTION:
                await self._start(self._acknowledge(data))
                await self._start(_pass_on(host, read_press, data))
            else:
                self._reader.learn(event, data)
            if event in ("READY", "RESUMED"):
                host.connected()

        await self._gateway.run(hear)

    async def check(self) -> None:
        try:
            await self._rest.logged_in()
        except DeliveryFailed as failure:
            raise ChannelDown(str(failure)) from None

    async def send(self, origin: Origin, part: Part) -> str:
        body = _content(part)
        if part.key:
            body |= {"nonce": part.key, "enforce_nonce": True}
        if part.is_first and origin.cause == "user" and (question := origin.metadata.get("question")):
            reference = {"message_id": question, "fail_if_not_exists": False}
            try:
                return await self._post(origin, body | {"message_reference": reference})
            except HistoryHidden:
                log.debug("A Discord reply goes without its quote: Read Message History is not granted.")
        return await self._post(origin, body)

    async def edit(self, origin: Origin, message_id: str, part: Part) -> None:
        body = _content(part)
        await self._rest.call("PATCH", _MESSAGES + "/{message_id}", origin.key.chat_id, message_id, json=body)

    async def send_file(self, origin: Origin, file: File) -> None:
        name = re.sub(r"[^\w .-]", "_", file.name)  # the SDK puts it in a header unquoted
        body = {"attachments": [{"id": 0, "filename": name}], **_NO_PINGS}
        form = [
            {"name": "payload_json", "value": json.dumps(body)},
            {"name": "files[0]", "value": io.BytesIO(file.data), "filename": name, "content_type": file.media_type},
        ]
        await self._rest.call("POST", _MESSAGES, origin.key.chat_id, form=form)

    async def show_activity(self, origin: Origin) -> None:
        await self._rest.call("POST", "/channels/{channel_id}/typing", origin.key.chat_id)

    def render(self, markdown: str) -> str:
        return DiscordMarkup().render(markdown)

    async def close(self) -> None:
        for task in self._waiting:
            task.cancel()
        await asyncio.gather(*self._waiting, return_exceptions=True)
        await self._rest.close()

    async def _post(self, origin: Origin, body: dict[str, Any]) -> str:
        return (await self._rest.call("POST", _MESSAGES, origin.key.chat_id, json=body))["id"]

    async def _acknowledge(self, press: dict[str, Any]) -> None:
        """Discord allows 3 seconds. A press replayed after that still counts."""
        try:
            await self._rest.acknowledge(press["id"], press["token"])
        except DeliveryFailed as failure:
            log.debug("A Discord press was not acknowledged: %s", failure)

    async def _start(self, work: Coroutine[None, None, None]) -> None:
        """In a task, so a download holds up no other chat. It outlives the connection: a resume will not repeat it."""
        self._waiting.add(task := asyncio.create_task(work))
        task.add_done_callback(self._passed_on)
        if len(self._waiting) >= MAX_WAITING_MESSAGES:
            await asyncio.wait(self._waiting, return_when=asyncio.FIRST_COMPLETED)

    def _passed_on(self, task: asyncio.Task[None]) -> None:
        self._waiting.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A Discord message could not be taken in.", exc_info=error)


async def _pass_on(host: Host, read: Callable[[dict[str, Any]], Incoming | None], event: dict[str, Any]) -> None:
    if incoming := read(event):
        await host.receive(incoming)


def _content(part: Part) -> dict[str, Any]:
    buttons = [{"type": _BUTTON, "style": _GREY, "label": it.label, "custom_id": it.command} for it in part.choices]
    rows = {"components": [{"type": _ROW, "components": buttons}]} if buttons else {}
    return {"content": part.text, **rows, **_NO_PINGS}
