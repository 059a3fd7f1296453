"""Turns a provider's refusal into one of our typed errors."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from ..config.model_plan import Credential
from ..core.errors import (
    ModelAccessDenied,
    ModelError,
    ModelRateLimited,
    ModelRequestInvalid,
    ModelRequestTooLong,
    ModelUnavailable,
)
from ..core.text import clip

MAX_DETAIL_CHARS = 300
_SHORTEST_SECRET = 6  # placeholder keys such as "x" would otherwise blank out ordinary words
_TOO_LONG_CODES = ("context_length_exceeded", "exceed_context_size_error", "string_above_max_length", "1261")
_UNPAID_CODES = ("insufficient_quota", "exceeded_current_quota_error", "AccountOverdueError", "1113")
# Many providers give an overflow no code of its own. This is the one place that reads their wording.
_TOO_LONG_WORDING = re.compile(
    r"maximum context length|context (window|size)|prompt is too long|input is too long|range of input length"
    r"|exceeds? (the )?(max message tokens|maximum number of tokens)|exceeded model token limit",
    re.IGNORECASE,
)


def label(credential: Credential) -> str:
    return f"{credential.provider}/{credential.model}"


def one_line(text: str, credential: Credential) -> str:
    """Providers quote what they were sent, keys included."""
    secrets = [word for value in credential.extra_headers.values() for word in value.split()[-1:]]
    if credential.api_key:
        secrets.append(credential.api_key.get_secret_value().strip())
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    text = " ".join(text[: 10 * MAX_DETAIL_CHARS].split())
    text = re.sub(r"(?<=://)[^/@ ]+@|(?<=[?&]key=)[^& ]+", "***", text)
    return clip("".join(filter(str.isprintable, text)), MAX_DETAIL_CHARS)


def refusal(credential: Credential, status: int | None, body: Any, headers: Mapping[str, str]) -> ModelError:
    """`body` is the error as JSON or text. An error inside a stream has no `status`."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        error = {"message": error}
    detail = str(error.get("message") or error.get("detail") or "no reason given")
    codes = {str(error.get("code")), str(error.get("type"))}
    status = status or _implied_status(codes)
    line = f"{label(credential)} answered {status}: {one_line(detail, credential)}"
    if status == 413 or codes.intersection(_TOO_LONG_CODES):
        return ModelRequestTooLong(line)
    if status in (401, 402, 403, 404) or codes.intersection(_UNPAID_CODES):
        return ModelAccessDenied(line)
    if status == 429:
        return ModelRateLimited(line, _retry_after(headers))
    if _TOO_LONG_WORDING.search(detail):
        return ModelRequestTooLong(line)
    if status in (408, 409) or status >= 500:
        return ModelUnavailable(line, _retry_after(headers))
    return ModelRequestInvalid(line) if status >= 400 else ModelError(line)


def _implied_status(codes: set[str]) -> int:
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
    return 400 if "invalid_request_error" in codes else 500


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
