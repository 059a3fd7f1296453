"""A stand-in for Anthropic's Messages API: it thinks, signs and calls a tool, then checks what comes back."""

import json
from contextlib import asynccontextmanager

from aiohttp import web

from .model_server import serving

THINKING = [
    {"type": "thinking", "thinking": "Let me look.", "signature": "c2lnbmVk"},
    {"type": "redacted_thinking", "data": "b3BhcXVl"},
]
FIRST_REPLY = [
    (
        {"type": "thinking", "thinking": ""},
        {"type": "thinking_delta", "thinking": "Let me "},
        {"type": "thinking_delta", "thinking": "look."},
        {"type": "signature_delta", "signature": "c2lnbmVk"},
    ),
    (THINKING[1],),
    (
        {"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {}},
        {"type": "input_json_delta", "partial_json": '{"path": '},
        {"type": "input_json_delta", "partial_json": '"a.txt"}'},
    ),
]
SECOND_REPLY = [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})]


def stream(blocks, stop_reason):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    for index, (start, *deltas) in enumerate(blocks):
        events += [{"type": "content_block_start", "index": index, "content_block": start}]
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events += [{"type": "content_block_stop", "index": index}]
    events += [{"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 7}}]
    events += [{"type": "message_stop"}]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=text, content_type="text/event-stream")


@asynccontextmanager
async def anthropic_server():
    """Yields its address and the list of request bodies."""
    bodies = []

    async def messages(request):
        bodies.append(await request.json())
        said = [message["content"] for message in bodies[-1]["messages"] if message["role"] == "assistant"]
        if not said:
            return stream(FIRST_REPLY, "tool_use")
        if said[-1][:2] != THINKING:
            error = {"type": "invalid_request_error", "message": "thinking blocks cannot be modified"}
            return web.json_response({"type": "error", "error": error}, status=400)
        return stream(SECOND_REPLY, "end_turn")

    app = web.Application()
    app.router.add_post("/v1/messages", messages)
    async with serving(app) as address:
        yield address, bodies
