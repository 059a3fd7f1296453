"""Answers every failure under `/v1` in OpenAI's format."""

import logging
from collections.abc import Sequence

from aiohttp import web

from ....core.errors import VikingError
from ..wire import Handler, Refusal, refusal_for, reply
from .responses import OpenAIError, OpenAIFailure

log = logging.getLogger(__name__)
_CODES = {401: "invalid_api_key", 413: "request_too_large", 429: "rate_limit_exceeded"}
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class FinalRefusal(Refusal):
    """OpenAI's SDKs repeat a request after 409, 429 or 5xx unless told not to, and tools would then run twice."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, message, {"x-should-retry": "false"})
        self.code = code


@web.middleware
async def answer_as_openai(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path != "/v1" and not request.path.startswith("/v1/"):
        return await handler(request)
    try:
        return await handler(request)
    except (web.HTTPClientError, VikingError) as error:
        refusal = refusal_for(error)
    except Exception as error:
        if request.writer.output_size:  # A stream has begun, so only a broken connection can show the failure.
            raise
        log.exception("A request to the OpenAI-compatible API failed")
        refusal = FinalRefusal(
            500, "internal_error", f"An internal error ({type(error).__name__}); see the gateway's log."
        )
    return reply(body_of(refusal), 400 if refusal.status == 422 else refusal.status, refusal.headers)


def body_of(refusal: Refusal) -> OpenAIFailure:
    status, detail = refusal.status, refusal.detail
    code = refusal.code if isinstance(refusal, FinalRefusal) else _CODES.get(status)
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    if code == "insufficient_quota":
        kind = code
    if isinstance(detail, str):
        return OpenAIFailure(error=OpenAIError(message=detail, type=kind, param=None, code=code))
    fault = detail[0]
    param = None if fault["type"] == "json_invalid" else _param(fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    message = f"{param}: {cause}" if param else cause
    return OpenAIFailure(error=OpenAIError(message=message, type=kind, param=param, code=code))


def _param(location: Sequence[str | int]) -> str | None:
    """Writes a location in OpenAI's way, such as `messages[0].role`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location if step != "body")
    return "".join(steps).removeprefix(".") or None
