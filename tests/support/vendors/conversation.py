"""What the APIs have in common: a conversation, reduced to one form, and the parts of a scripted reply."""

import base64
import io
import json
import uuid

from PIL import Image


def message(role, text="", images=(), calls=(), answers=None):
    """`calls` are (id, name) pairs, and `answers` is the id of the call that a tool message answers."""
    return {"role": role, "content": text, "images": list(images), "tool_calls": list(calls), "tool_call_id": answers}


def unpaired(messages):
    """The ids of the calls and results that lack their counterpart."""
    waiting = []
    for each in messages:
        if each["role"] == "tool":
            if each["tool_call_id"] not in waiting:
                return [each["tool_call_id"]]
            waiting.remove(each["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call_id for call_id, _ in each["tool_calls"]]
    return waiting


def opened(data):
    return Image.open(io.BytesIO(base64.b64decode(data.rpartition(",")[2])))


def pieces(step):
    words = [f"w{index} " for index in range(step.get("words", 0))]
    return words or list(filter(None, [step.get("say", "" if "call" in step else "ok")]))


def scripted_calls(step, prefix="call_", length=24):
    """Each call's id, name and arguments as JSON."""
    return [
        (
            dict(*extra).get("id", prefix + uuid.uuid4().hex[:length]),
            name,
            arguments if isinstance(arguments, str) else json.dumps(arguments),
        )
        for name, arguments, *extra in step.get("call", ())
    ]


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def event(data, named=False):
    return (f"event: {data['type']}\n" if named else "") + f"data: {json.dumps(data)}\n\n"
