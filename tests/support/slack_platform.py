"""A stand-in for Slack's Web API, file hosts and Socket Mode."""

import asyncio
import html
import itertools
import json
import mimetypes
import re
from collections import Counter
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

from .bot import until
from .platforms import Platform, Seen

BOT_TOKEN = "xoxb-1111111111-2222222222-rightbotsecret"
APP_TOKEN = "xapp-1-A111-333-rightappsecret"
WRONG_TOKEN = "xoxb-1111111111-2222222222-wrongbotsecret"
PEOPLE = {"UALICE": "Alice", "UBOB": "Bob", "UMALLORY": "Mallory"}
CHANNELS = {"CTEAM", "COTHER", "DALICE", "DBOB", "DMALLORY"}
MAX_TEXT = {"chat.postMessage": 40_000, "chat.update": 4000}


class Refusal(Exception):
    """Slack reports an error by name, under HTTP 200."""


class SlackPlatform(Platform):
    abilities = "groups threads pairing files_in files_out edits buttons press_receipts connection markup_errors"
    abilities += " button_removal forwards"
    secrets = (BOT_TOKEN, APP_TOKEN, WRONG_TOKEN)

    def __init__(self):
        super().__init__()
        self.calls = Counter()
        self.errors = {}
        """An error's name by method, given in place of the answer."""
        self.acknowledged, self.reactions, self.socket = [], [], None
        self._numbers = itertools.count(1)
        self._pending, self._posts, self._files, self._uploads = {}, {}, {}, {}
        self._last_ts = None
        self.app = web.Application(client_max_size=2**26)
        self.app.router.add_post("/api/{method}", self._api)
        self.app.router.add_get("/link", self._link)
        self.app.router.add_get("/files/{id}", self._download)
        self.app.router.add_post("/upload/{id}", self._upload)

    def serve_at(self, url):
        self.url = url
        tokens = {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN}
        self.settings = {"type": "slack", "api_base": f"{url}/api", "allow_from": ["UALICE", "UBOB"], **tokens}
        self.wrong_settings = self.settings | {"bot_token": WRONG_TOKEN}

    async def say(self, text, *, sender="alice", thread=None, files=None, repeat_last_id=False):
        self._last_ts = self._last_ts if repeat_last_id else self._ts()
        text, user = html.escape(text, quote=False), f"U{sender.upper()}"
        fields = {"channel": f"D{sender.upper()}", "channel_type": "im", "user": user, "ts": self._last_ts}
        if files:
            fields |= {"subtype": "file_share", "files": [self.host_file(*file) for file in files.items()]}
        if thread is not None:
            text = f"<@UBOT> {text}"
            fields |= {"channel": "CTEAM", "channel_type": "channel", "thread_ts": f"1600000000.{thread:06}"}
            await self.post(text, **fields, type="app_mention")
        await self.post(text, **fields)
        return fields["channel"], fields.get("thread_ts")

    async def press(self, seen, label, *, sender="alice", command=None, repeat_last_id=False):
        (ts,) = [ts for ts, post in self._posts.items() if post is seen]
        channel, thread = seen.place
        self._last_ts = self._last_ts if repeat_last_id else self._ts()
        action = {"type": "button", "value": command or seen.buttons[label], "action_ts": self._last_ts}
        message = {"ts": ts, "user": "UBOT", "bot_id": "BBOT"} | ({"thread_ts": thread} if thread else {})
        fields = {"user": {"id": f"U{sender.upper()}"}, "channel": {"id": channel}, "message": message}
        await self.push("interactive", {"type": "block_actions", "actions": [action], **fields})

    async def forward(self, text):
        await self.post(
            "", attachments=[{"is_share": True, "is_msg_unfurl": True, "author_name": "Carol", "text": text}]
        )

    async def say_unreadable(self):
        await self.push("events_api", {"event": {"type": "emoji_changed", "subtype": "add"}})
        await self.post("", subtype="file_share", files=[{"id": "F0", "mode": "hidden_by_limit"}])

    async def drop_connection(self):
        socket, self.socket = await until(lambda: self.socket), None
        await socket.close(code=1011)

    async def disconnect(self, reason):
        socket, self.socket = await until(lambda: self.socket), None
        await socket.send_json({"type": "disconnect", "reason": reason})

    async def post(self, text, **fields):
        """`text` is in Slack's own markup."""
        event = {"type": "message", "channel": "DALICE", "user": "UALICE", "ts": self._ts(), "text": text} | fields
        return await self.push("events_api", {"type": "event_callback", "event": event})

    async def command(self, command, text="", channel="DALICE"):
        fields = {"channel_id": channel, "user_id": "UALICE", "trigger_id": self._ts()}
        return await self.push("slash_commands", {"command": command, "text": text, **fields})

    async def push(self, kind, payload):
        """Returns the envelope's id. Until acknowledged, an event is sent again; a press or a command is not."""
        await until(lambda: self.socket and not self.socket.closed)
        name = f"envelope-{next(self._numbers)}"
        self._pending[name] = {"type": kind, "envelope_id": name, "payload": payload}
        await self.socket.send_json(self._pending[name])
        return name

    def host_file(self, name, data):
        self._files[file_id := f"F{next(self._numbers)}"] = data
        facts = {"id": file_id, "name": name, "size": len(data), "mimetype": mimetypes.guess_type(name)[0] or ""}
        return facts | {"url_private_download": f"{self.url}/files/{file_id}"}

    def _ts(self):
        return f"1700000000.{next(self._numbers):06}"

    async def _link(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        for envelope in [*self._pending.values()]:
            if envelope["type"] == "events_api":
                await socket.send_json(envelope | {"retry_attempt": 1})
        self.socket = socket
        async for frame in socket:
            self.acknowledged.append(name := frame.json()["envelope_id"])
            self.presses_acknowledged += self._pending.pop(name, {}).get("type") == "interactive"
        return socket

    async def _download(self, request):
        self.downloads += 1
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" in self.errors:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=self._files[request.match_info["id"]])

    async def _upload(self, request):
        upload = self._uploads[request.match_info["id"]]
        upload["data"] = await request.read()
        return web.Response(text="OK", status=200 if len(upload["data"]) == upload["length"] else 400)

    async def _api(self, request):
        method, form = request.match_info["method"], {**request.query, **await request.post()}
        self.calls[method] += 1
        self.logins += method in ("auth.test", "apps.connections.open")
        if method in MAX_TEXT and self.refusing_sends:
            self.send_refused.set()
            return web.Response(status=503, text="Service Unavailable")
        if method in MAX_TEXT and self.rate_limit_next:
            self.rate_limit_next -= 1
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        try:
            token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
            require(request.headers.get("Authorization") == f"Bearer {token}", "invalid_auth")
            require(method not in self.errors, self.errors.get(method))
            require(form.get("channel", form.get("channel_id", "CTEAM")) in CHANNELS, "channel_not_found")
            return web.json_response({"ok": True, **self._answer(method, form)})
        except Refusal as refusal:
            return web.json_response({"ok": False, "error": str(refusal)})

    def _answer(self, method, form):
        match method:
            case "auth.test":
                return {"user_id": "UBOT", "bot_id": "BBOT"}
            case "apps.connections.open":
                return {"url": self.url.replace("http", "ws") + "/link?ticket=1"}
            case "users.info":
                require(form["user"] in PEOPLE, "user_not_found")
                return {"user": {"real_name": PEOPLE[form["user"]], "profile": {"display_name": ""}}}
            case "reactions.add":
                reaction = form["channel"], form["timestamp"], form["name"]
                require(reaction not in self.reactions, "already_reacted")
                self.reactions.append(reaction)
                self.activity += 1
            case "chat.postMessage":
                seen = Seen((form["channel"], form.get("thread_ts")))
                self._show(seen, method, form, plain=form.get("mrkdwn") == "false")
                self.seen.append(seen)
                self._posts[ts := self._ts()] = seen
                return {"ts": ts}
            case "chat.update":
                require(seen := self._posts.get(form["ts"]), "message_not_found")
                self._show(seen, method, {"parse": "client"} | form, plain=len(json.loads(form["blocks"])) == 1)
                seen.edits += 1
            case "files.getUploadURLExternal":
                require(int(form["length"]), "missing_argument")
                file_id = f"F{next(self._numbers)}"
                self._uploads[file_id] = {"name": form["filename"], "length": int(form["length"])}
                return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}
            case "files.completeUploadExternal":
                uploads = [self._uploads.pop(file["id"], {}) for file in json.loads(form["files"])]
                require(all("data" in upload for upload in uploads), "file_not_found")
                files = {upload["name"]: upload["data"] for upload in uploads}
                self.seen.append(Seen((form["channel_id"], form.get("thread_ts")), files=files))
            case _:
                raise Refusal("unknown_method")
        return {}

    def _show(self, seen, method, form, plain):
        require(text := form.get("text"), "no_text")
        require(len(text.encode()) <= MAX_TEXT[method], "msg_too_long")
        require(plain or not self.reject_markup, "invalid_blocks")
        blocks = {block["type"]: block["elements"] for block in json.loads(form.get("blocks", "[]"))}
        buttons = blocks.get("actions", ())
        require(len({button["action_id"] for button in buttons}) == len(buttons), "invalid_blocks")
        require(not (buttons and self.reject_buttons), "invalid_blocks")
        seen.buttons = {button["text"]["text"]: button["value"] for button in buttons}
        finds_names = form.get("parse", "none") != "none" or form.get("link_names") in ("true", "1")
        pings = "(<!|@)" if finds_names else "<!"
        seen.pinged_everyone |= bool(re.search(pings + "(channel|here|everyone|subteam)", text))
        text = re.sub(r"<(?:[^<>|]*\|)?([^<>]*)>", r"\1", text)
        if not plain:
            styled = r"(?s:```(.*?)```)|(?<!\w)([*_~])(?=[^\s*])(.+?)(?<=\S)\2(?!\w)"
            text = re.sub(styled, lambda found: found[3] or found[0], text)
        seen.text, seen.plain = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"), plain
        if blocks:  # they take the text's place
            seen.text = "\n".join(run["text"] for piece in blocks.get("rich_text", ()) for run in piece["elements"])


def require(condition, error):
    if not condition:
        raise Refusal(error)


@asynccontextmanager
async def open_platform(folder):
    platform = SlackPlatform()
    async with TestServer(platform.app, host="127.0.0.1") as server:
        platform.serve_at(f"http://127.0.0.1:{server.port}")
        yield platform
        if platform.socket:
            await asyncio.wait_for(platform.socket.close(), 5)
