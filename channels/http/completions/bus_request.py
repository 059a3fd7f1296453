"""Turns the messages of a chat completion into one request for the bus."""

from itertools import islice
from pathlib import Path

from aiohttp import web

from ....core.messages import Origin, new_id
from ....core.requests import ChatMessage, EarlierMessage, Request, StatelessChat
from ..api import Api
from ..callers import Caller
from ..chat import CHAT_ONLY_TOOLS, message_id
from ..images import attach_each
from ..session_names import plain_key
from .requests import CompletionRequest


async def bus_request(request: web.Request, body: CompletionRequest, caller: Caller, api: Api) -> Request:
    *earlier, newest = await _conversation(body, api.config.paths.media)
    if body.session_id:
        key = await api.names.key(caller, body.session_id)
    else:
        # A key of its own lets the request be stopped alone.
        key = plain_key(f"{caller.scope}:request-{new_id()}")
    origin = Origin(
        key,
        body.user or caller.user_id,
        metadata={"self_declared_sender": True},
        disabled_tools=CHAT_ONLY_TOOLS | caller.banned_tools,
        caller=caller.principal,
    )
    said = origin, newest.text, newest.attachments, message_id(request, key)
    if body.session_id:
        return ChatMessage(*said, instructions=body.instructions)
    return StatelessChat(*said, instructions=body.instructions, earlier=tuple(earlier))


async def _conversation(body: CompletionRequest, media: Path) -> list[EarlierMessage]:
    """Returns the messages with their images saved. A session has its own history, so it gets only the newest."""
    spoken = [
        (index, message)
        for index, message in enumerate(body.messages)
        if message.role in ("user", "assistant") and not message.is_blank
    ][-1 if body.session_id else 0 :]
    images = {
        ("messages", index, "content", part): image for index, each in spoken for part, image in each.images.items()
    }
    attachments = iter(await attach_each(images, media))
    return [
        EarlierMessage(
            "user" if message.role == "user" else "assistant",
            message.text if message.text.strip() else "[Image]",
            tuple(islice(attachments, len(message.images))),
        )
        for _, message in spoken
    ]
