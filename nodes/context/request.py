"""Renders the history as a request to the model. The same message always renders to the same bytes."""

import asyncio
import base64
from collections.abc import Sequence
from datetime import datetime
from math import inf
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage

from ...core.history import current_turn, notes, split_turns
from ...core.messages import Attachment
from ...core.state import TurnPrompt
from .refusals import IMAGE_LEFT_OUT, without_refused
from .repair import paired
from .sizes import size_of, spoken_count

IMAGES_SHOWN = 8
Block = str | dict[str, Any]


def fitting(messages: Sequence[BaseMessage], room: int, count: float = inf) -> Sequence[BaseMessage]:
    """Returns the newest whole turns within `room` bytes and `count` spoken messages, and always the last turn."""
    kept = 0
    for turn in reversed(split_turns(messages)):
        room, count = room - size_of(turn), count - spoken_count(turn)
        if kept and min(room, count) < 0:
            break
        kept += len(turn)
    return messages[-kept:]


async def render(prompt: TurnPrompt, summary: str, messages: Sequence[BaseMessage], peer: str) -> list[BaseMessage]:
    recap = f"# Summary of the earlier conversation\n\n{summary}" if summary else ""
    history = [_withheld(each) if notes(each).get("only_for", peer) != peer else each for each in paired(messages)]
    history = without_refused(history)
    images = await _newest_images(history)
    opening = current_turn(history)[0]
    is_plan_missing = prompt.plan and all(message.content != prompt.plan for message in messages)
    plan = f"# Your todo list\n\n{prompt.plan}" if is_plan_missing else ""
    system = "\n\n".join(filter(None, (prompt.system, prompt.profile, recap, plan)))
    request: list[BaseMessage] = [SystemMessage(system)]
    from_tools: list[Block] = []
    for index, message in enumerate(history):
        own = images.get(index, [])
        if isinstance(message, HumanMessage):
            request.append(_with_time_and_sender(message, prompt.recall if message is opening else "", own))
            continue
        request.append(message)
        from_tools += own
        # Few providers take an image in a tool result, so a step's images follow its last result.
        if from_tools and not any(isinstance(later, ToolMessage) for later in history[index + 1 : index + 2]):
            request.append(
                HumanMessage(_as_content([{"type": "text", "text": "Images from the tool results:"}, *from_tools]))
            )
            from_tools = []
    return request


def _withheld(result: BaseMessage) -> BaseMessage:
    return result.model_copy(update={"content": "[Private to the person who asked.]", "response_metadata": {}})


def _with_time_and_sender(message: HumanMessage, recall: str, images: list[Block]) -> HumanMessage:
    facts = notes(message)
    lead = f"{recall}\n\n" if recall else ""
    if at := facts.get("at"):
        lead += f"{_clock(at)}\n"
    if name := facts.get("sender_name"):
        lead += f"[{name}]: "
    if isinstance(message.content, str) and not images:
        return message.model_copy(update={"content": lead + message.content})
    own = [message.content] if isinstance(message.content, str) else message.content
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in (lead, *own) if block]
    return message.model_copy(update={"content": _as_content(blocks + images)})


def _as_content(blocks: list[Any]) -> str | list[Block]:
    """A server that refused a message's images may also refuse any list of blocks."""
    if all(block.get("type") == "text" for block in blocks) and any(
        block["text"] == IMAGE_LEFT_OUT for block in blocks
    ):
        return "\n".join(block["text"] for block in blocks)
    return blocks


def _clock(at: str) -> str:
    moment = datetime.fromisoformat(at)
    return f"[{at[:10]} {at[11:16]} {moment:%a} {at[-6:]}]"


async def _newest_images(history: Sequence[BaseMessage]) -> dict[int, list[Block]]:
    """Returns image blocks by the index of their message. The state holds only the images' paths."""
    attached = [
        (index, None if f"image:{position}" in notes(message).get("refused", ()) else image)
        for index, message in enumerate(history)
        for position, fields in enumerate(notes(message).get("attachments", ()))
        if (image := Attachment(**fields)).is_image
    ]
    blocks: dict[int, list[Block]] = {}
    for index, image in attached[-IMAGES_SHOWN:]:
        block = await asyncio.to_thread(_image_block, image) if image else {"type": "text", "text": IMAGE_LEFT_OUT}
        blocks.setdefault(index, []).append(block)
    return blocks


def _image_block(image: Attachment) -> Block:
    url = image.location
    if not image.is_remote:
        try:
            url = f"data:{image.media_type};base64,{base64.b64encode(Path(url).read_bytes()).decode()}"
        except OSError:
            return {"type": "text", "text": "[An image was attached here, but its file is gone.]"}
    return {"type": "image_url", "image_url": {"url": url} | ({"detail": image.detail} if image.detail else {})}
