"""Builds the address, the model name and the headers of the direct client's requests."""

import re
from urllib.parse import quote, urlencode, urlsplit

from ...config.model_plan import Credential
from ...core.errors import ConfigError
from ..profiles.profile import Profile

_PATHS = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}


def model_name(credential: Credential, profile: Profile) -> str:
    model = re.sub(f"^(?:{profile.model_prefix})", "", credential.model)
    return profile.model_aliases.get(model, model)


def request_url(credential: Credential, profile: Profile) -> str:
    try:
        base = urlsplit((credential.api_base or profile.base).strip())
        usable = base.scheme in ("http", "https") and base.hostname and base.port != 0
    except ValueError:
        base, usable = None, False
    if not base or not usable:
        raise ConfigError(f"{credential.setting('api_base')} must be an http:// or https:// URL.")
    path, query = re.sub(r"(/chat/completions|/responses|(?<=/v1)/messages)?/*$", "", base.path), base.query
    if not path.endswith(profile.base_suffix):
        path += profile.base_suffix
    if profile.api_version and not path.endswith("/openai/v1"):
        root = path.partition("/openai/deployments/")[0].removesuffix("/openai")
        if profile.api == "responses":
            path, query = f"{root}/openai/v1", ""
        else:
            path = path if "/deployments/" in path else f"{root}/openai/deployments/{quote(credential.model, safe='')}"
            query = query or urlencode({"api-version": credential.api_version or profile.api_version})
    return base._replace(path=path + _PATHS[profile.api], query=query).geturl()


def deployment_in(credential: Credential) -> str:
    """Return the deployment that `api_base` names, if any. The Responses API wants it in the body instead."""
    return (credential.api_base or "").partition("/openai/deployments/")[2].partition("?")[0].partition("/")[0]


def request_headers(credential: Credential, profile: Profile) -> dict[str, str]:
    headers = {"content-type": "application/json", "user-agent": "vikinggraph", **profile.headers}
    if key := credential.api_key.get_secret_value().strip() if credential.api_key else "":
        headers[profile.key_header] = f"Bearer {key}" if profile.key_header == "authorization" else key
    headers |= {name.lower(): value for name, value in credential.extra_headers.items()}
    if not all((name + value).isprintable() for name, value in headers.items()):
        raise ConfigError(f"The api_key or extra_headers of '{credential.id}' hold a line break or control character.")
    return headers
