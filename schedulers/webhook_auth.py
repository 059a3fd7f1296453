"""Checks that a webhook's sender knows the trigger's secret."""

import base64
import hashlib
import hmac
from collections.abc import Mapping

from ..config.webhooks import TriggerSettings
from ..core.errors import VikingError
from ..core.messages import new_id

TOLERANCE_SECONDS = 300
Headers = Mapping[str, str]
"""The names may be in any letter case."""


class Unauthenticated(VikingError):
    """The request does not prove that it comes from the trigger's sender."""


def authenticate(trigger: TriggerSettings, headers: Headers, body: bytes, now: float) -> str:
    """Returns the delivery's id, which is the same when it is sent again."""
    match trigger.auth:
        case "github":
            delivery = _github(trigger.key, headers, body)
        case "standard":
            delivery = _standard(trigger.key, headers, body, now)
        case "bearer":
            delivery = _bearer(trigger.key, headers)
    return hashlib.sha256(delivery).hexdigest()[:32]


def _github(key: bytes, headers: Headers, body: bytes) -> bytes:
    expected = b"sha256=" + hmac.new(key, body, "sha256").hexdigest().encode()
    if not hmac.compare_digest(_header(headers, "X-Hub-Signature-256").lower(), expected):
        raise Unauthenticated("The signature in X-Hub-Signature-256 is wrong.")
    return _raw(headers.get("X-GitHub-Delivery", "")) or expected


def _standard(key: bytes, headers: Headers, body: bytes, now: float) -> bytes:
    delivery, sent = _header(headers, "webhook-id"), _header(headers, "webhook-timestamp")
    expected = b"v1," + base64.b64encode(hmac.digest(key, b".".join((delivery, sent, body)), "sha256"))
    # A sender lists several signatures while it changes its secret.
    if not any(hmac.compare_digest(each, expected) for each in _header(headers, "webhook-signature").split()):
        raise Unauthenticated("The signature in webhook-signature is wrong.")
    if not (sent.isdigit() and len(sent) <= 16 and abs(now - int(sent)) <= TOLERANCE_SECONDS):
        raise Unauthenticated(f"webhook-timestamp is not within {TOLERANCE_SECONDS} seconds of the gateway's clock.")
    return delivery


def _bearer(key: bytes, headers: Headers) -> bytes:
    scheme, _, token = _header(headers, "Authorization").partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), key):
        raise Unauthenticated("The bearer token is wrong.")
    return _raw(headers.get("Idempotency-Key") or new_id())


def _header(headers: Headers, name: str) -> bytes:
    if not headers.get(name):
        raise Unauthenticated(f"The {name} header is missing.")
    return _raw(headers[name])


def _raw(value: str) -> bytes:
    return value.encode(errors="surrogateescape")
