"""Calls Feishu's HTTP API with the tenant token, and turns its refusals into typed failures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import aiohttp
import orjson

from ...config.channels.feishu import FeishuChannel
from ...core.system.proxy_connector import client_session
from ...core.text import clip
from ..chat.adapter import DeliveryDelayed, DeliveryFailed, RenderingRejected, Unreadable
from ..chat.attachments import read_download
from ..chat.token_api import CALL_SECONDS, SILENCE_SECONDS, StaleToken, json_object

T = TypeVar("T")
TOKEN_MARGIN_SECONDS = 300

_STALE_TOKEN = {99991661, 99991663, 99991664, 99991665}
_TRY_LATER = {99991400, 230020, 230049, 11232}  # These are three rate limits and "still being sent".
_BAD_CONTENT = {230001, 230025, 230054, 230099}
# These say that the message is recalled, deleted or hidden, or that its chat has no threads.
_CANNOT_QUOTE = {230011, 230019, 230050, 230071, 230110, 231003}


class MessageGone(DeliveryFailed):
    """The message cannot be replied to, though its chat may still be written in."""


class Api:
    def __init__(self, settings: FeishuChannel) -> None:
        self._settings = settings
        self.domain = settings.domain.strip().rstrip("/")
        self._token, self._token_ends = "", 0.0
        self._token_lock = asyncio.Lock()

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(CALL_SECONDS, sock_connect=SILENCE_SECONDS, sock_read=SILENCE_SECONDS)
        return client_session(timeout=timeout, json_serialize=to_json)

    async def close(self) -> None:
        await self.session.close()

    async def call(
        self, method: str, path: str, body: object = None, *, form: Callable[[], aiohttp.FormData] | None = None
    ) -> dict[str, Any]:
        """Returns the reply's `data`, or else the whole reply. `form` is a function, as a form is sent only once."""

        async def attempt() -> dict[str, Any]:
            async with self._authorized(method, path, json=body, data=form and form()) as response:
                reply = json_object(await response.read())
            if reply.get("code") != 0:
                raise self._failure(response, reply)
            return reply.get("data", reply)

        return await _retry_if_stale(attempt)

    async def download(self, message_id: str, key: str, kind: str, max_bytes: int) -> bytes:
        async def attempt() -> bytes:
            path = f"im/v1/messages/{segment(message_id)}/resources/{segment(key)}?type={kind}"
            async with self._authorized("GET", path) as response:
                if response.status != 200:
                    raise self._failure(response, json_object(await response.read()))
                return await read_download(response.content.iter_any(), max_bytes)

        try:
            return await _retry_if_stale(attempt)
        except DeliveryFailed as failure:
            raise Unreadable(str(failure)) from None

    @asynccontextmanager
    async def _request(self, method: str, path: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self.session.request(method, self.domain + path, allow_redirects=False, **options) as response:
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DeliveryDelayed(f"Feishu could not be reached ({type(error).__name__}).") from None

    @asynccontextmanager
    async def _authorized(self, method: str, path: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Authorization": f"Bearer {await self._tenant_token()}"}
        async with self._request(method, f"/open-apis/{path}", headers=headers, **options) as response:
            yield response

    async def _tenant_token(self) -> str:
        async with self._token_lock:
            now = asyncio.get_running_loop().time()
            if now >= self._token_ends:
                body = {"app_id": self._settings.app_id, "app_secret": self._settings.app_secret.get_secret_value()}
                path = "/open-apis/auth/v3/tenant_access_token/internal"
                async with self._request("POST", path, json=body) as response:
                    reply = json_object(await response.read())
                if not reply.get("tenant_access_token"):  # Replies wait until the secret is corrected.
                    raise DeliveryDelayed(self.describe(response.status, reply))
                self._token = reply["tenant_access_token"]
                self._token_ends = now + reply["expire"] - TOKEN_MARGIN_SECONDS
            return self._token

    def _failure(self, response: aiohttp.ClientResponse, reply: dict[str, Any]) -> DeliveryFailed:
        code, text = reply.get("code"), self.describe(response.status, reply)
        if code in _STALE_TOKEN:
            self._token_ends = 0
            return StaleToken(text)
        if code in _TRY_LATER or code is None or response.status == 429 or response.status >= 500:
            reset = response.headers.get("x-ogw-ratelimit-reset", "")
            return DeliveryDelayed(text, int(reset) if reset.isdecimal() else None)
        if code in _CANNOT_QUOTE:
            return MessageGone(text)
        return RenderingRejected(text) if code in _BAD_CONTENT else DeliveryFailed(text)

    def describe(self, status: int, reply: dict[str, Any]) -> str:
        if "code" not in reply:
            return f"Feishu answered with HTTP {status}."
        cause = " ".join(str(reply.get("msg", "")).split())
        for secret in filter(None, (self._token, self._settings.app_secret.get_secret_value())):
            cause = cause.replace(secret, "***")
        return f"Feishu answered {reply['code']}: {clip(cause, 300).rstrip('.')}."

    async def ask_for_socket(self, path: str) -> tuple[int, dict[str, Any]]:
        body = {"AppID": self._settings.app_id, "AppSecret": self._settings.app_secret.get_secret_value()}
        async with self._request("POST", path, json=body) as response:
            return response.status, json_object(await response.read())


async def _retry_if_stale(attempt: Callable[[], Awaitable[T]]) -> T:
    try:
        return await attempt()
    except StaleToken:
        return await attempt()


def to_json(value: object) -> str:
    """Leaves non-ASCII text unescaped, since the size limits count bytes."""
    return orjson.dumps(value).decode()


def segment(value: str) -> str:
    return quote(value, safe="")
