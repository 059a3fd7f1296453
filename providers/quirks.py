"""Where each OpenAI-compatible provider lives, and what its requests need."""

import re
from urllib.parse import quote, urlencode, urlsplit

from ..config.model_plan import Credential, ModelPlan
from ..core.errors import ConfigError
from .endpoint import Json

DIRECT_BASES = {
    "openai": "https://api.openai.com/v1",
    "azure": "",
    "volcengine": "https://ark.cn-beijing.volces.com/api/v3",
    "kimi": "https://api.kimi.com/coding",
    "glm": "https://api.z.ai/api/coding/paas/v4",
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com/v1",
}
AZURE_API_VERSION = "2025-01-01-preview"
DEFAULT_REASONING_EFFORT = "low"
_OPENAI_REASONER = re.compile(r"(gpt-([5-9]|[12]\d)|o[134])\b", re.IGNORECASE)


def wire_name(credential: Credential) -> str:
    provider, model = credential.provider, credential.model
    if provider == "kimi" and model in ("kimi-code", "k2p5"):
        return "kimi-for-coding"
    if provider == "deepseek" or (provider == "openrouter" and model.count("/") > 1):
        return model.removeprefix(f"{provider}/")  # written as LiteLLM names it
    return model


def chat_url(credential: Credential) -> str:
    try:
        base = urlsplit((credential.api_base or DIRECT_BASES[credential.provider]).strip())
        usable = base.scheme in ("http", "https") and base.hostname and base.port != 0
    except ValueError:
        base, usable = None, False
    if not base or not usable:
        raise ConfigError(f"Provider '{credential.provider}' needs an api_base that is an http:// or https:// URL.")
    path, query = base.path.rstrip("/").removesuffix("/chat/completions"), base.query
    if credential.provider == "kimi" and not path.endswith("/v1"):
        path += "/v1"
    if credential.provider == "azure" and not path.endswith("/openai/v1"):
        if "/deployments/" not in path:
            path = f"{path.removesuffix('/openai')}/openai/deployments/{quote(credential.model, safe='')}"
        query = query or urlencode({"api-version": credential.api_version or AZURE_API_VERSION})
    return base._replace(path=f"{path}/chat/completions", query=query).geturl()


def request_headers(credential: Credential) -> dict[str, str]:
    headers = {"content-type": "application/json", "user-agent": "vikinggraph"}
    if key := credential.api_key.get_secret_value().strip() if credential.api_key else "":
        headers |= {"api-key": key} if credential.provider == "azure" else {"authorization": f"Bearer {key}"}
    headers |= {name.lower(): value for name, value in credential.extra_headers.items()}
    if not all((name + value).isprintable() for name, value in headers.items()):
        raise ConfigError(f"The api_key or extra_headers of '{credential.id}' hold a line break or control character.")
    return headers


def generation_settings(credential: Credential, plan: ModelPlan) -> Json:
    if _OPENAI_REASONER.match(credential.model.rpartition("/")[2]):
        effort = credential.reasoning_effort or DEFAULT_REASONING_EFFORT
        settings = {"max_completion_tokens": credential.max_tokens, "reasoning_effort": effort}
    else:
        effort = credential.reasoning_effort
        settings = {"max_tokens": credential.max_tokens, "reasoning_effort": effort, "temperature": plan.temperature}
    return {name: value for name, value in settings.items() if value is not None}


def fixed_body(credential: Credential, plan: ModelPlan) -> Json:
    body: Json = {"model": wire_name(credential), "stream": True, "stream_options": {"include_usage": True}}
    body |= generation_settings(credential, plan)
    if credential.provider == "volcengine":
        body["thinking"] = {"type": "enabled" if plan.thinking else "disabled"}
    if (urlsplit(credential.api_base or "").hostname or "").startswith("dashscope"):
        body["enable_thinking"] = plan.thinking
    return {name: value for name, value in (body | dict(credential.extra_request_body)).items() if value is not None}
