"""A loopback stand-in for the Telegram Bot API, with its limits and errors, and for Groq's transcription."""

import asyncio
import itertools
import json
import re
from contextlib import asynccontextmanager, suppress
from xml.etree import ElementTree

from aiohttp import web

from support.platforms import Platform, Seen

TOKEN, WRONG_TOKEN, GROQ_KEY = "4242:AAright-secret_token", "4242:AAwrong-secret_token", "gsk_secret"
ME = {"id": 4242, "is_bot": True, "first_name": "Viking", "username": "viking_bot"}
PEOPLE = {
    name: {"id": number, "is_bot": False, "first_name": name.title(), "username": name}
    for number, name in enumerate(("alice", "bob", "mallory"), start=11)
}
GROUP = {"id": -100987, "type": "supergroup", "title": "Crew", "is_forum": True}
TAGS = {"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre", "blockquote", "tg-spoiler"}


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def bad(cause, **parameters):
    return Refusal(400, f"Bad Request: {cause}", **parameters)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def parse_html(text):
    """What a person sees of it."""
    try:
        root = ElementTree.fromstring(f"<message>{text}</message>")
    except ElementTree.ParseError as error:
        raise bad(f"can't parse entities: {error}") from None
    if any(node.tag not in TAGS for node in root.findall(".//*")) or root.findall(".//blockquote//blockquote"):
        raise bad("can't parse entities: Unsupported start tag")
    return "".join(root.itertext())


class TelegramPlatform(Platform):
    abilities = "groups threads pairing files_in files_out edits buttons press_receipts connection markup_errors"
    abilities += " button_removal forwards quotes"
    secrets = (TOKEN.partition(":")[2], WRONG_TOKEN.partition(":")[2], GROQ_KEY)

    def __init__(self):
        super().__init__()
        self.pending, self.calls, self.files, self.menu, self.heard = [], [], {}, [], []
        self.webhook = self.reject_photos = False
        self.migrated, self._press_id = {}, None
        self._updates, self._ids = itertools.count(500), itertools.count(1)
        self._chats = {GROUP["id"], *(person["id"] for person in PEOPLE.values())}
        self._sent, self._last, self._poll = {}, None, None
        self._news = asyncio.Event()
        self.serving_files = asyncio.Event()
        self.serving_files.set()

    def push(self, **update):
        self.pending.append({"update_id": next(self._updates), **update})
        self._news.set()

    def message(self, sender="alice", group=False, thread=None, **fields):
        person = PEOPLE[sender]
        chat = GROUP if group or thread else {"id": person["id"], "type": "private"}
        message = {"message_id": next(self._ids), "date": 1_800_000_000, "from": person, "chat": chat}
        if thread:
            created = {"from": ME, "message_id": thread, "forum_topic_created": {"name": "Topic", "icon_color": 1}}
            message |= {"is_topic_message": True, "message_thread_id": thread, "reply_to_message": message | created}
        for key, entities in (("text", "entities"), ("caption", "caption_entities")):
            if found := [*re.finditer(r"(?<!\w)@\w+", text := fields.get(key, ""))]:
                message[entities] = [
                    {"type": "mention", "offset": units(text[: at.start()]), "length": units(at[0])} for at in found
                ]
        return message | fields

    def post(self, **fields):
        self.push(message=(message := self.message(**fields)))
        return message

    def upload(self, data, **fields):
        self.files[file_id := f"file{len(self.files)}"] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data)} | fields

    def photo(self, data):
        return [self.upload(b"thumbnail", width=9, height=9), self.upload(data, width=90, height=90)]

    def requests(self, method):
        return [form for name, form in self.calls if name == method.lower()]

    async def say(self, text, *, sender="alice", thread=None, files=None, repeat_last_id=False):
        text = f"@{ME['username']} {text}" if thread else text
        contents = [
            {"photo": self.photo(data)} if name.endswith(".png") else {"document": self.upload(data, file_name=name)}
            for name, data in (files or {}).items()
        ] or [{}]
        contents[0]["caption" if files else "text"] = text
        common = {"media_group_id": f"album{next(self._ids)}"} if len(contents) > 1 else {}
        common |= {"message_id": self._last["message_id"]} if repeat_last_id else {}
        for content in contents:
            self._last = self.post(sender=sender, thread=thread, **common, **content)
        return self._last["chat"]["id"], thread

    async def press(self, seen, label, *, sender="alice", command=None, repeat_last_id=False):
        ((chat, number),) = [key for key, (sent, _) in self._sent.items() if sent is seen]
        message = self.message(thread=seen.place[1], message_id=number, text=seen.text) | {"from": ME}
        message["chat"] = GROUP if chat == GROUP["id"] else {"id": chat, "type": "private"}
        self._press_id = self._press_id if repeat_last_id else str(next(self._ids))
        press = {"id": self._press_id, "from": PEOPLE[sender], "chat_instance": "1", "message": message}
        if "callback_query" in json.loads(self.requests("getUpdates")[-1]["allowed_updates"]):
            self.push(callback_query=press | {"data": command or seen.buttons[label]})

    async def forward(self, text):
        carol = {"id": 99, "is_bot": False, "first_name": "Carol"}
        self.post(text=text, forward_origin={"type": "user", "date": 1, "sender_user": carol})

    async def quote(self, quoted, text):
        self.post(text=text, reply_to_message=self.message(text=quoted))

    async def say_unreadable(self):
        self.push(hologram={"id": 1})
        looks = {"type": "regular", "width": 1, "height": 1, "is_animated": False, "is_video": False}
        self.post(sticker=self.upload(b"sticker", **looks))

    async def drop_connection(self):
        if self._poll and self._poll.transport:
            self._poll.transport.abort()

    async def _call(self, request):
        method, form = request.match_info["method"].lower(), dict(await request.post())
        self.logins += method == "getme"
        self.calls.append((method, form))
        try:
            if request.match_info["token"] != TOKEN:
                raise Refusal(401, "Unauthorized")
            if not (handler := getattr(self, f"_on_{method}", None)):
                raise Refusal(404, "Not Found")
            return web.json_response({"ok": True, "result": await handler(form, request)})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.body["error_code"])

    async def _on_getme(self, form, request):
        return ME

    async def _on_deletewebhook(self, form, request):
        self.webhook = False
        if form.get("drop_pending_updates") == "true":
            self.pending.clear()
        return True

    async def _on_setmycommands(self, form, request):
        menu = json.loads(form["commands"])
        if not all(re.fullmatch(r"[a-z0-9_]{1,32}", it["command"]) and 0 < len(it["description"]) < 257 for it in menu):
            raise bad("BOT_COMMAND_INVALID")
        self.menu = [entry["command"] for entry in menu]
        return True

    async def _on_getupdates(self, form, request):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self.pending = [update for update in self.pending if update["update_id"] >= int(form.get("offset", 0))]
        self._news.set()  # ends an earlier poll
        self._poll, self._news = request, asyncio.Event()
        if not self.pending:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), int(form.get("timeout", 0)))
        if self._poll is not request:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.pending[:100]

    async def _on_answercallbackquery(self, form, request):
        if self.requests("answerCallbackQuery").count(form) > 1:
            raise bad("query is too old and response timeout expired or query ID is invalid")
        self.presses_acknowledged += 1
        return True

    async def _on_getfile(self, form, request):
        if (data := self.files.get(form["file_id"])) is None:
            raise bad("invalid file_id")
        if len(data) > 20 * 2**20:
            raise bad("file is too big")
        ids = dict.fromkeys(("file_id", "file_unique_id"), form["file_id"])
        return ids | {"file_size": len(data), "file_path": f"documents/{form['file_id']}"}

    async def _download(self, request):
        if request.match_info["token"] != TOKEN:
            raise web.HTTPNotFound
        self.downloads += 1
        await self.serving_files.wait()
        return web.Response(body=self.files[request.match_info["id"]])

    async def _on_sendchataction(self, form, request):
        self._place(form)
        self.activity += 1
        return True

    async def _on_sendmessage(self, form, request):
        place = self._admit(form)
        seen = Seen(place, self._text(form), plain="parse_mode" not in form, buttons=self._buttons(form))
        return self._record(seen, form)

    async def _on_editmessagetext(self, form, request):
        chat, _ = self._admit(form)
        seen, before = self._sent.get(key := (chat, int(form["message_id"])), (None, None))
        if not seen:
            raise bad("message to edit not found")
        text, buttons = self._text(form), self._buttons(form)
        if (text, form["text"], buttons) == (seen.text, before, seen.buttons):
            raise bad("message is not modified: specified new message content and reply markup are exactly the same")
        seen.text, seen.plain, seen.edits = text, "parse_mode" not in form, seen.edits + 1
        self._sent[key], seen.buttons = (seen, form["text"]), buttons
        return {"message_id": key[1], "date": 1, "chat": {"id": chat, "type": "private"}}

    async def _on_editmessagereplymarkup(self, form, request):
        chat, _ = self._admit(form)
        seen, _ = self._sent.get((chat, number := int(form["message_id"])), (None, None))
        if not seen or seen.buttons == self._buttons(form):
            raise bad("message is not modified" if seen else "message to edit not found")
        seen.buttons = self._buttons(form)
        return {"message_id": number, "date": 1, "chat": {"id": chat, "type": "private"}}

    async def _on_sendphoto(self, form, request):
        if self.reject_photos:
            raise bad("PHOTO_INVALID_DIMENSIONS")
        return self._file(form, form["photo"], 10 * 2**20)

    async def _on_senddocument(self, form, request):
        return self._file(form, form["document"], 50 * 2**20)

    def _file(self, form, field, limit):
        with field.file as file:
            data = file.read()
        if not 0 < len(data) <= limit:
            raise bad("file is too big" if data else "file must be non-empty")
        return self._record(Seen(self._admit(form), files={field.filename: data}), form)

    def _place(self, form):
        chat = int(form["chat_id"])
        if chat in self.migrated:
            raise bad("group chat was upgraded to a supergroup chat", migrate_to_chat_id=self.migrated[chat])
        if chat not in self._chats:
            raise bad("chat not found")
        return chat, int(form.get("message_thread_id", 0)) or None

    def _admit(self, form):
        if self.refusing_sends:
            self.send_refused.set()
            raise Refusal(502, "Bad Gateway")
        if self.rate_limit_next:
            self.rate_limit_next -= 1
            raise Refusal(429, "Too Many Requests: retry after 1", retry_after=1)
        return self._place(form)

    def _text(self, form):
        if "parse_mode" in form and self.reject_markup:
            raise bad("can't parse entities: Unexpected end tag at byte offset 0")
        text = (parse_html(form["text"]) if form.get("parse_mode") == "HTML" else form["text"]).strip()
        if not 0 < units(text) <= 4096:
            raise bad("message is too long" if text else "message text is empty")
        return text

    def _buttons(self, form):
        rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", ())
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        if any(self.reject_buttons or not 0 < len(data.encode()) <= 64 for data in buttons.values()):
            raise bad("BUTTON_DATA_INVALID")
        return buttons

    def _record(self, seen, form):
        self.seen.append(seen)
        self._sent[seen.place[0], (number := next(self._ids))] = seen, form.get("text")
        return {"message_id": number, "date": 1, "chat": {"id": seen.place[0], "type": "private"}}

    async def _transcribe(self, request):
        """The "audio" is its own transcript."""
        if request.headers.get("authorization") != f"Bearer {GROQ_KEY}":
            return web.json_response({"error": {"message": "Invalid API Key"}}, status=401)
        form = await request.post()
        self.heard.append((form["model"], form["file"].filename))
        with form["file"].file as file:
            audio = file.read()
        if not audio.isascii():
            return web.json_response({"error": {"message": "could not process file"}}, status=400)
        return web.json_response({"text": f" {audio.decode()}"})


@asynccontextmanager
async def open_platform(folder):
    platform = TelegramPlatform()
    app = web.Application(client_max_size=51 * 2**20)
    app.router.add_post("/bot{token}/{method}", platform._call)
    app.router.add_get("/file/bot{token}/documents/{id}", platform._download)
    app.router.add_post("/groq/audio/transcriptions", platform._transcribe)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    platform.settings = {
        "type": "telegram",
        "token": TOKEN,
        "api_base": url,
        "groq_api_base": f"{url}/groq",
        "allow_from": ["11", "bob"],
    }
    platform.wrong_settings = platform.settings | {"token": WRONG_TOKEN}
    try:
        yield platform
    finally:
        await runner.cleanup()
