"""The routes behind the web page."""

import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from support.api import key_of, serve_api
from support.bot import until
from support.model_server import calls, says, script, serving
from vikinggraph.channels.http import sse
from vikinggraph.channels.http.page import live


@asynccontextmanager
async def watching(api, session_id="demo"):
    """Yields a function that reads the events up to and including the next one of a name."""
    async with api.http.get(f"/bot/v1/sessions/{session_id}/events") as response:

        async def up_to(name):
            events = []
            async for line in response.content:
                if line.startswith(b"data: "):
                    frame = json.loads(line[6:])
                    events.append((frame["event"], frame["data"]))
                    if frame["event"] == name:
                        break
            return events

        yield up_to


async def stalled_turn(bot, words):
    await bot.send(script({"words": words, "cut": words + 1, "stall": 60}), key=key_of("demo"))
    await until(lambda: any(f"w{words - 1} " in getattr(event, "text", "") for event in bot.events))


async def test_only_the_pages_own_files_need_no_token(bot):
    async with serve_api(await bot.start(gateway={"token": "secret"})) as api:
        page = await api.get("/")
        assert (page.status, (await api.get("/static/vendor/marked.esm.js")).status) == (200, 200)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        for path in ("/static/nothing.js", "/static/..%2Fassets.py"):
            assert (await api.get(path)).status == 404
        for path in ("overview", "sessions/demo/events", "sessions"):
            assert (await api.get(path)).status == 401
        assert (await api.post("pairings/ABC/approve")).status == 401


async def test_the_stream_replays_the_running_turn_and_follows_later_ones(api, bot):
    await stalled_turn(bot, 3)
    async with watching(api) as up_to:
        replay = await up_to("ready")
        assert [name for name, _ in replay] == ["turn", "iteration", "content_delta", "ready"]
        assert replay[2][1] == "w0 w1 w2 "
        await api.chat("Not for this stream", session_id="other")
        await api.post("sessions/demo/interrupt")
        assert [(name, data["status"]) for name, data in await up_to("ended")] == [("ended", "stopped")]
        answer = await api.chat(script(calls("list_dir", path="."), says("Done", think="Hmm")))
        events = dict(await up_to("ended"))
    assert events["tool_call"]["id"] == events["tool_result"]["id"]
    assert events["ended"]["response_id"] == answer.json["response_id"]
    stored = (await api.get("sessions/demo")).json["messages"][-1]
    assert (stored["response_id"], stored["reasoning"]) == (answer.json["response_id"], "Hmm")
    assert [(call["name"], call["failed"]) for call in stored["tool_calls"]] == [("list_dir", False)]
    async with watching(api) as up_to:
        assert await up_to("ready") == [("ready", {})]


async def test_a_long_turn_is_replayed_from_near_its_end(api, bot, monkeypatch):
    monkeypatch.setattr(live, "MAX_HELD_CHARS", 1000)
    await stalled_turn(bot, 500)
    async with watching(api) as up_to:
        text = dict(await up_to("ready"))["content_delta"]
    assert len(text) < 1000 and text.endswith("w499 ")


async def test_streams_are_limited_and_end_with_their_session(api, monkeypatch):
    monkeypatch.setattr(live, "MAX_WATCHERS", 1)
    monkeypatch.setattr(sse, "KEEP_ALIVE_SECONDS", 0.05)
    await api.chat("Hello")
    async with watching(api) as up_to:
        await up_to("ready")
        assert (await api.get("sessions/demo/events")).status == 429
        await api.request("DELETE", "sessions/demo")
        assert await up_to("ended") == []


async def test_a_session_is_titled_by_its_first_message(api):
    for messages, title in ((["Plan\n the  trip", "More"], "Plan the trip"), (["/new", "Pack"], "Pack")):
        for message in messages:
            await api.chat(message)
        assert (await api.get("sessions")).json["sessions"][0]["title"] == title


@pytest.mark.parametrize(("role", "statuses"), [("user", (403, 403)), ("admin", (200, 404))])
async def test_the_overview_is_for_the_operator(bot, role, statuses):
    async def health(request):
        return web.json_response({"auth_mode": "api_key", "role": role, "account_id": "acme", "user_id": "alice"})

    app, key = web.Application(), {"X-API-Key": "theirs"}
    app.router.add_get("/health", health)
    async with (
        serving(app) as url,
        serve_api(await bot.start(ov_server={"server_url": url, "api_key": "ours"})) as api,
    ):
        assert (await api.get("overview")).status == 401
        assert (
            (await api.get("overview", key)).status,
            (await api.post("pairings/NO/approve", key)).status,
        ) == statuses


async def test_the_overview_lists_channels_without_their_secrets(bot):
    channels = [{"type": "telegram", "token": "12:hidden"}, {"type": "bot_api", "id": "shop", "api_key": "hidden"}]
    async with serve_api(await bot.start(channels=channels)) as api:
        await bot.store.channel_states.set("telegram__12", "reconnecting", "The connection ended.")
        await api.chat("Hello")
        overview = await api.get("overview")
    assert [each["state"] for each in overview.json["channels"]] == ["reconnecting", "served over HTTP"]
    assert [day["calls"] for day in overview.json["usage"]["day"]] == [0] * 29 + [1]
    assert "hidden" not in overview.text
