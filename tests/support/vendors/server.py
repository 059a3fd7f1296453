"""One vendor's server: its addresses, its key, and the refusals that do not depend on the API."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

from ..model_server import serving
from ..scripted_model import next_step
from . import anthropic_api, chat_api, gemini_api, ollama_api, responses_api
from .conversation import opened
from .errors import ERRORS, Refusal, anthropic, openai

KEY = "sk-stand-in-secret"
MODELS = {
    "openai": "gpt-4.1",
    "azure": "gpt-4.1",
    "anthropic": "claude-sonnet-5-5",
    "gemini": "gemini-3-flash-preview",
    "openrouter": "vendor/some-model",
    "deepseek": "deepseek-v4-pro",
    "volcengine": "doubao-seed-2-1-pro-260915",
    "kimi": "kimi-for-coding",
    "moonshot": "kimi-k2.6",
    "glm": "glm-5.1",
    "dashscope": "qwen3.5-plus",
    "minimax": "MiniMax-M2.5",
    "mistral": "mistral-large-latest",
    "groq": "llama-3.3-70b-versatile",
    "xai": "grok-4",
    "ollama": "llama3.2",
    "llamacpp": "local-model",
    "lmstudio": "local-model",
    "vllm": "local-model",
}
_CHAT = {"/v1/chat/completions": chat_api}
# What follows the host in `api_base`, and the API behind each path.
_ADDRESSES = {
    "openai": ("/v1", _CHAT | {"/v1/responses": responses_api}),
    "azure": (
        "",
        {
            "/openai/deployments/{model}/chat/completions": chat_api,
            "/openai/v1/chat/completions": chat_api,
            "/openai/v1/responses": responses_api,
        },
    ),
    "anthropic": ("", {"/v1/messages": anthropic_api}),
    "gemini": ("/v1beta", {"/v1beta/models/{model}:streamGenerateContent": gemini_api}),
    "ollama": ("", {"/api/chat": ollama_api}),
}
_KEY_HEADERS = {"azure": "api-key", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}


@dataclass
class Request:
    path: str
    body: dict
    model: str
    tools: list
    at: float
    messages: list = field(default_factory=list)
    refusal: Refusal | None = None

    @property
    def text(self):
        return "\n".join(each["content"] for each in self.messages)

    @property
    def images(self):
        return [image for each in self.messages for image in each["images"]]

    @property
    def results(self):
        return [each["content"] for each in self.messages if each["role"] == "tool"]


@dataclass
class Vendor:
    provider: str
    model: str
    really: str = ""
    """The model behind a name that hides it, such as that of an Azure deployment."""
    has_vision: bool = True
    is_verified: bool = True
    """OpenAI gives reasoning summaries only to a verified organisation."""
    takes_results: bool = True
    """Some chat templates have no place for a tool's result."""
    forbidden: str = "nitroglycerin"
    """The content filter refuses a request that holds this word."""
    unreadable_size: tuple = (13, 13)
    """An image of this size stands for one that is sound, but that the vendor cannot read."""
    max_chars: int = 10**9
    """The context is full when the text after the system prompt is longer."""
    queued: list = field(default_factory=list)
    """Refusals or steps, one for each of the next requests."""
    always: Refusal | dict | None = None
    """The refusal or step for every request after those."""
    issued: dict = field(default_factory=dict)
    """The signatures and encrypted reasoning that this server can verify."""
    requests: list = field(default_factory=list)
    url: str = ""

    def settings(self, **more):
        return {"provider": self.provider, "model": self.model, "api_key": KEY, "api_base": self.url} | more

    def error(self, kind):
        return (ERRORS["openai"] | ERRORS[self.provider])[kind]

    @property
    def last(self):
        return self.requests[-1]

    @property
    def refused(self):
        return [request.refusal.body for request in self.requests if request.refusal]

    def check_image(self, data):
        if not self.has_vision:
            raise self.error("vision")
        try:
            image = opened(data)
            image.load()
        except OSError:
            raise self.error("image") from None
        if image.size == self.unreadable_size:
            raise self.error("image")

    async def answer(self, api, http):
        body = await http.json()
        name = http.match_info.get("model") or body["model"]
        request = Request(http.path, body, self.really or name, api.tool_names(body), asyncio.get_running_loop().time())
        self.requests.append(request)
        try:
            self._admit(http, name)
            request.messages = api.read(self, request)
            step = self._step(request)
        except Refusal as refusal:
            request.refusal = refusal
            return web.json_response(refusal.body, status=refusal.status)
        response = web.StreamResponse(headers={"Content-Type": api.CONTENT_TYPE})
        await response.prepare(http)
        await asyncio.sleep(step.get("delay", 0))
        for event in api.stream(self, request, step):
            await asyncio.sleep(step.get("drip", 0))
            await response.write(event.encode())
        return response

    def _admit(self, http, name):
        header = http.headers.get(_KEY_HEADERS.get(self.provider, "authorization"), "")
        if self.provider != "ollama" and header.removeprefix("Bearer ") != KEY:
            raise self.error("key")
        if self.provider == "anthropic" and "anthropic-version" not in http.headers:
            raise anthropic("anthropic-version: header is required")
        if "/deployments/" in http.path and "api-version" not in http.query:
            raise openai("Resource not found", "404", status=404)
        if name != self.model:
            raise self.error("model")

    def _step(self, request):
        for image in request.images:
            self.check_image(image)
        if request.results and not self.takes_results:
            raise openai("Only user and assistant roles are supported!")
        if self.forbidden in json.dumps(request.body):
            raise self.error("filter")
        if sum(len(each["content"]) for each in request.messages[1:]) > self.max_chars:
            raise self.error("context")
        step = self.queued.pop(0) if self.queued else self.always or next_step(request.messages)[1]
        if isinstance(step, Refusal):
            raise step
        return step


@asynccontextmanager
async def vendor_server(provider, model=None, **options):
    vendor = Vendor(provider, model or MODELS[provider], **options)
    base, apis = _ADDRESSES.get(provider, ("/v1", _CHAT))
    app = web.Application(client_max_size=2**28)
    for path, api in apis.items():

        async def answer(http, api=api):
            return await vendor.answer(api, http)

        app.router.add_post(path, answer)
    async with serving(app) as address:
        vendor.url = address + base
        yield vendor
