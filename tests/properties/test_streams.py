"""A provider's bytes, through the transport's reader and into a message."""

import asyncio
import json
import math
from itertools import pairwise
from types import SimpleNamespace

import ormsgpack
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.strategies import damaged, joined, json_values, scalars, searching, whole_text
from vikinggraph.config.model_plan import Credential
from vikinggraph.core.errors import ModelError
from vikinggraph.core.events import ContentDelta
from vikinggraph.providers.direct.transport import Transport
from vikinggraph.providers.endpoint import Request
from vikinggraph.providers.profiles.profile import Profile
from vikinggraph.providers.wire.encoding import encode
from vikinggraph.providers.wire.failures import refusal
from vikinggraph.providers.wire.rendering import render as for_model
from vikinggraph.providers.wire.reply import Reply

CREDENTIAL = Credential("a", "openai", "m")
TRANSPORT = Transport(CREDENTIAL, "http://127.0.0.1/", {})
cuts = st.lists(st.integers(0, 2000), max_size=8)


def cut(whole, places):
    return [whole[a:b] for a, b in pairwise([0, *sorted(each % (len(whole) + 1) for each in places), len(whole)])]


def cut_as_javascript(text, places):
    units = text.encode("utf-16-le")
    pieces = cut([units[at : at + 2] for at in range(0, len(units), 2)], places)
    return [b"".join(piece).decode("utf-16-le", "surrogatepass") for piece in pieces]


def chunk(**delta):
    return {"choices": [{"delta": delta}]}


def stream(chunks, newline="\n"):
    return "".join(f"data: {each}{newline * 2}" for each in (*map(json.dumps, chunks), "[DONE]")).encode()


def read(*pieces):
    async def arriving():
        for piece in pieces:
            yield piece

    reply = Reply("m", (deltas := []).append)
    response = SimpleNamespace(content=SimpleNamespace(iter_any=arriving, is_eof=lambda: True))
    asyncio.run(TRANSPORT._read_events(response, reply))
    return reply.message(), deltas


@searching
@given(whole_text, cuts, cuts, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from([b"", b"\xef\xbb\xbf"]))
@example("😀", [1], [], "\n", b"")
def test_a_reply_is_the_same_however_it_is_cut(text, in_deltas, in_bytes, newline, mark):
    pieces = cut_as_javascript(text, in_deltas)
    chunks = [chunk(content=each, reasoning=each, reasoning_details=[{"text": each}]) for each in pieces]
    chunks.append(chunk(tool_calls=[{"index": 0, "id": "c", "function": {"name": "t"}}]))
    for each in cut_as_javascript(json.dumps({"a": text}, ensure_ascii=False), in_deltas):
        chunks.append(chunk(tool_calls=[{"index": 0, "function": {"arguments": each}}]))
    message, deltas = read(*cut(mark + stream(chunks, newline), in_bytes))
    assert message.text == "".join(each.text for each in deltas if isinstance(each, ContentDelta)) == text
    assert message.additional_kwargs.get("reasoning_content", "") == text
    assert message.additional_kwargs["vendor"]["message"] == {"reasoning_details": [{"text": text}]}
    assert [call["args"] for call in message.tool_calls] == [{"a": text}]


@pytest.mark.parametrize(
    ("event", "text"),
    [
        (rb'{"choices": [{"delta": {"content": "a\ud83db"}}]}', "a?b"),
        (b'{"choices": [{"delta": {"content": "a\xffb"}}]}', "a\ufffdb"),
        (b'{"choices": [{"delta": {"content": "a"}, "logprobs": [-Infinity]}]}', "a"),
        (b'{"choices": [{"delta": {"content": "a"}}], "usage": {"prompt_tokens": "n/a"}}', "a"),
    ],
)
def test_a_blemish_does_not_cost_the_reply(event, text):
    assert read(b"data: " + event + b"\n\ndata: [DONE]\n\n")[0].text == text


CALL = {"index": 0, "id": "c", "function": {"name": "t", "arguments": "{}"}, "extra_content": {"a": "b"}}
THOUGHT = {"type": "thinking", "index": 0, "thinking": "t", "signature": "s"}
USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2, "prompt_tokens_details": {"cached_tokens": 1}}
CHUNKS = [
    chunk(content="a", reasoning="r", tool_calls=[CALL], thinking_blocks=[THOUGHT]),
    chunk(content=[{"type": "text", "text": "a"}, {"thinking": [{"text": "t"}]}], thinking_blocks=[THOUGHT]),
    {"choices": [{"message": {"tool_calls": [CALL]}, "finish_reason": "stop"}], "usage": USAGE, "error": None},
]


@searching
@given(damaged(CHUNKS, json_values(scalars | st.sampled_from([math.inf, math.nan]))))
def test_any_shape_is_a_model_error_or_a_message_that_can_be_stored_and_sent_back(chunks):
    try:
        message, deltas = read(stream(chunks))
    except ModelError as error:
        assert str(error).isprintable()
        return
    ormsgpack.packb([message.model_dump(), [each.text for each in deltas]])
    assert 0 <= message.usage_metadata["input_tokens"] < 2**31
    [sent] = json.loads(encode(for_model(Request([message]), "m", Profile()).messages))
    ids = [call["id"] for call in sent.get("tool_calls", [])]
    assert all(ids) and len(set(ids)) == len(ids)


@searching
@given(
    damaged({"error": {"message": "m", "code": "429", "type": "t"}}),
    st.sampled_from([None, 302, 400, 429, 500]),
    joined("Mon, ", "01 Jan ", "2030 ", "9" * 20, "00:00:00 ", "+", "GMT", "nan", "-1", most=6),
)
@example({}, 429, f"01 Jan {'9' * 20} 00:00:00")
def test_any_refusal_is_one_short_line(body, status, retry_after):
    error = refusal(CREDENTIAL, status, body, {"retry-after": retry_after})
    assert str(error).isprintable() and len(str(error)) < 400
    assert 0 <= (getattr(error, "retry_after", None) or 0) < math.inf
