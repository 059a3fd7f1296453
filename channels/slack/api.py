"""Calls Slack's Web API and file hosts, and turns their refusals into typed failures."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from ...config.channels.slack import SlackChannel
from ...core.system.proxy_connector import client_session
from ..chat.adapter import ChannelDown, ChannelRefused, DeliveryDelayed, DeliveryFailed, RenderingRejected, Unreadable
from ..chat.attachments import read_download

CALL_SECONDS = 30
TRANSFER_SECONDS = 120
_TRANSFER = aiohttp.ClientTimeout(total=TRANSFER_SECONDS)
_SLACK_DOMAINS = (".slack.com", ".slack-gov.com")
_TEMPORARY = {"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_BAD_TOKEN = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}
_BAD_MARKUP = {"invalid_blocks", "msg_blocks_too_long"}

_sdk_log = logging.getLogger(f"{__name__}.sdk")
_sdk_log.setLevel(logging.INFO)  # The SDK's debug lines hold whole requests and responses.


class TokenRejected(DeliveryDelayed):
    """Slack rejects the token, so replies wait until it is corrected."""


class Api:
    def __init__(self, settings: SlackChannel) -> None:
        self._bot_token = settings.bot_token.get_secret_value().strip()
        self._app_token = settings.app_token.get_secret_value().strip()
        for name, token, start in (("bot_token", self._bot_token, "xox"), ("app_token", self._app_token, "xapp-")):
            if not token.startswith(start):
                raise ChannelRefused(f"{name} is missing or of the wrong kind: it must start with '{start}'.")
        self._base = URL(settings.api_base)
        if self._base.scheme not in ("http", "https") or not self._base.host:
            raise ChannelRefused("api_base must be an http or https address.")

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return client_session(timeout=aiohttp.ClientTimeout(total=CALL_SECONDS))

    @cached_property
    def _client(self) -> AsyncWebClient:
        # The SDK's own retries could post a message twice.
        client = AsyncWebClient(
            self._bot_token, str(self._base), session=self._session, logger=_sdk_log, retry_handlers=[]
        )
        client.proxy = None  # The session chooses the proxy. The SDK's own choice ignores NO_PROXY.
        return client

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Raises `DeliveryFailed` or a subclass."""
        with _typed_failures(method):
            return await self._client.api_call(method, data=arguments)

    async def socket_address(self) -> str:
        with _typed_failures("apps.connections.open"):
            return str((await self._client.apps_connections_open(app_token=self._app_token))["url"])

    async def open_socket(self, ping_seconds: float) -> aiohttp.ClientWebSocketResponse:
        with _typed_failures("apps.connections.open"):
            return await self._session.ws_connect(await self.socket_address(), heartbeat=ping_seconds)

    async def download(self, address: str, media_type: str, max_bytes: int) -> bytes:
        try:
            if not self._may_see_token(url := URL(address)):
                raise Unreadable("it is stored outside Slack")
            # aiohttp drops this header when a redirect leaves the origin.
            headers = {"Authorization": f"Bearer {self._bot_token}"}
            async with self._session.get(url, headers=headers, timeout=_TRANSFER) as response:
                if response.status != 200:
                    raise Unreadable(f"Slack answered HTTP {response.status}")
                if response.content_type == "text/html" != media_type:
                    raise Unreadable("Slack sent its sign-in page; the app needs the files:read scope")
                return await read_download(response.content.iter_any(), max_bytes)
        except (aiohttp.ClientError, ValueError) as error:
            raise Unreadable(f"the download failed with {type(error).__name__}") from None

    async def upload(self, address: str, data: bytes) -> None:
        """The address is signed, so no token goes with it."""
        try:
            async with self._session.post(address, data=data, timeout=_TRANSFER) as response:
                status = response.status
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DeliveryDelayed(f"The upload to Slack failed ({type(error).__name__}).") from None
        if status != 200:
            kind = DeliveryDelayed if _is_temporary(status) else DeliveryFailed
            raise kind(f"Slack answered the upload with HTTP {status}.")

    async def close(self) -> None:
        await self._session.close()

    def _may_see_token(self, url: URL) -> bool:
        is_slack = url.scheme == "https" and f".{url.host}".endswith(_SLACK_DOMAINS)
        return is_slack or (url.scheme, url.host, url.port) == (self._base.scheme, self._base.host, self._base.port)


@contextmanager
def logging_in(setting: str) -> Iterator[None]:
    """Turns a failed call into a failure of the channel, which names the setting to check."""
    try:
        yield
    except DeliveryFailed as error:
        if isinstance(error, DeliveryDelayed) and not isinstance(error, TokenRejected):
            raise ChannelDown(str(error)) from None
        raise ChannelRefused(f"{error} Check {setting}.") from None


@contextmanager
def _typed_failures(method: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _failure(method, error.response) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise DeliveryDelayed(f"Slack cannot be reached ({type(error).__name__}).") from None


def _is_temporary(status: int) -> bool:
    return status == 429 or status >= 500


def _failure(method: str, response: object) -> DeliveryFailed:
    if not isinstance(response, AsyncSlackResponse):
        return DeliveryDelayed(f"Slack's answer to {method} is not JSON.")
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error")
    needed = f" (add the scope {body['needed']})" if "needed" in body else ""
    text = f"Slack answered {method} with {code or f'HTTP {response.status_code}'}{needed}."
    if code in _BAD_TOKEN:
        return TokenRejected(text)
    if code is None or code in _TEMPORARY or _is_temporary(response.status_code):
        wait = str(response.headers.get("Retry-After", ""))
        return DeliveryDelayed(text, float(wait) if wait.isdecimal() else None)
    return RenderingRejected(text) if code in _BAD_MARKUP else DeliveryFailed(text)
