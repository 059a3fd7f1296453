"""Writes to a platform within its limits of length and rate."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import replace

from ...core.messages import Origin
from .adapter import Adapter, DeliveryDelayed, DeliveryFailed, File, Part, RenderingRejected
from .splitting import split

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._free_at: dict[str, float] = {}

    def parts(self, markdown: str) -> Iterator[Part]:
        """Parses Markdown, so it belongs in a thread. Each part also fits as plain text."""
        adapter, longest = self.adapter, self.adapter.traits.max_length

        def fits(source: str) -> bool:
            return adapter.length(source, True) <= longest and adapter.length(adapter.render(source), False) <= longest

        for index, source in enumerate(split(markdown, longest, fits)):
            yield Part(adapter.render(source), source, is_first=index == 0)

    async def write(self, origin: Origin, part: Part, over: str | None = None) -> str:
        """Send the part, or put it in place of the message `over`. Buttons that are refused are left off."""
        try:
            return await self._write_in_any_form(origin, part, over)
        except DeliveryFailed as failure:
            if isinstance(failure, DeliveryDelayed) or not part.choices:
                raise
            log.warning("A question on %s is tried without its buttons: %s", origin.key.type, failure)
            return await self._write_in_any_form(origin, replace(part, choices=()), over)

    async def remove_buttons(self, origin: Origin, message_id: str, part: Part) -> None:
        if getattr(type(self.adapter), "remove_buttons", Adapter.remove_buttons) is Adapter.remove_buttons:
            return  # Nothing is written, so no reply should wait for its turn.
        await self._wait_for_rate_limit(origin)
        try:
            await self.adapter.remove_buttons(origin, message_id, part)
        except RenderingRejected:
            await self.adapter.remove_buttons(origin, message_id, replace(part, text=part.source, plain=True))

    async def upload(self, origin: Origin, file: File) -> None:
        await self._wait_for_rate_limit(origin)
        await self.adapter.send_file(origin, file)

    async def _write_in_any_form(self, origin: Origin, part: Part, over: str | None) -> str:
        try:
            return await self._write(origin, part, over)
        except RenderingRejected:
            return await self._write(origin, replace(part, text=part.source, plain=True), over)

    async def _write(self, origin: Origin, part: Part, over: str | None) -> str:
        await self._wait_for_rate_limit(origin)
        if over is None:
            return await self.adapter.send(origin, part)
        await self.adapter.edit(origin, over, part)
        return over

    async def _wait_for_rate_limit(self, origin: Origin) -> None:
        now, chat = asyncio.get_running_loop().time(), origin.key.chat_id
        self._free_at = {other: at for other, at in self._free_at.items() if at > now}
        mine = self._free_at.get(chat, now)
        self._free_at[chat] = mine + self.adapter.traits.send_seconds
        await asyncio.sleep(mine - now)
