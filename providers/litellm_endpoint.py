"""Every provider that the direct client does not speak to, through `ChatLiteLLM`."""

import asyncio
import functools
import logging
import os
import warnings
from typing import Any

from langchain_core.messages import AIMessage

from ..config.model_plan import Credential, ModelPlan
from ..core.errors import ModelError, ModelRequestTooLong, ModelUnavailable
from .cache_markers import marked, needs_markers
from .endpoint import Emit, Json, Request
from .failures import label, one_line, refusal
from .litellm_names import litellm_name
from .litellm_proxies import follow_proxy_variables
from .quirks import generation_settings
from .reply import Reply
from .windows import OLLAMA_WINDOW
from .wire import request_fields

_CLOUD_LOGINS = ("bedrock", "sagemaker", "vertex_ai")


class LiteLLMEndpoint:
    def __init__(self, credential: Credential, plan: ModelPlan) -> None:
        self.name = label(credential)
        self._credential = credential
        self._plan = plan
        self._chat: Any = None
        self._settings: Json = {}

    async def prepare(self) -> None:
        if self._chat is None:
            await asyncio.to_thread(self._load)

    async def complete(self, request: Request, emit: Emit) -> AIMessage:
        await self.prepare()
        reply, fields = Reply(self.name, emit), request_fields(request, self.name)
        if needs_markers(self._credential.model):
            fields = marked(fields)
        try:
            # Below ChatLiteLLM's message conversion, which loses what a provider attaches to a tool call.
            stream = await self._chat.acompletion_with_retry(**self._settings | fields)
            try:
                async for chunk in stream:
                    reply.add(_plain(chunk))
                    reply.flush()
            finally:
                await stream.aclose()
        except library_errors() as fault:
            raise self._typed(fault) from None
        if not (stream.received_finish_reason or stream.intermittent_finish_reason):  # LiteLLM makes up a "stop"
            raise ModelUnavailable(f"The reply of {self.name} was cut short.")
        return reply.message()

    async def close(self) -> None:
        if self._chat is not None:
            await load_litellm().close_litellm_async_clients()

    def _load(self) -> None:
        routes = frozenset(provider.value for provider in load_litellm().LlmProviders)
        from langchain_litellm import ChatLiteLLM

        name = litellm_name(self._credential, routes)
        self._settings = call_settings(name, self._credential, self._plan)
        self._chat = ChatLiteLLM(model=name, max_retries=1)  # one attempt: retries are ours

    def _typed(self, fault: Exception) -> ModelError:
        litellm = load_litellm()
        fault = getattr(fault, "original_exception", None) or fault
        detail = str(getattr(fault, "message", fault)).partition("Traceback (most recent")[0]
        if isinstance(fault, litellm.ContextWindowExceededError):
            return ModelRequestTooLong(f"{self.name} refused the request: {one_line(detail, self._credential)}")
        headers = getattr(fault, "litellm_response_headers", None) or {}
        return refusal(self._credential, getattr(fault, "status_code", None), detail, headers)


def call_settings(name: str, credential: Credential, plan: ModelPlan) -> Json:
    settings: Json = {
        "model": name,
        "stream": True,
        "stream_options": {"include_usage": True},
        "timeout": plan.timeout,
        "max_retries": 0,
        "drop_params": True,
        "api_base": credential.api_base,
        "api_version": credential.api_version,
        "extra_headers": dict(credential.extra_headers) or None,
        **generation_settings(credential, plan),
    }
    if credential.api_key and (credential.forward_api_key or not name.startswith(_CLOUD_LOGINS)):
        settings["api_key"] = credential.api_key.get_secret_value().strip()
    extra = dict(credential.extra_request_body)
    if name.startswith("dashscope/"):
        extra = {"enable_thinking": plan.thinking} | extra
    if name.startswith(("ollama/", "ollama_chat/")):
        extra = {"num_ctx": OLLAMA_WINDOW, "think": plan.thinking} | extra
    if "claude" in name and (credential.reasoning_effort or "thinking" in extra):
        settings.pop("temperature", None)  # Claude refuses one while it thinks
    # LiteLLM puts arguments that it does not know into the body, in the place that each provider expects.
    return {key: value for key, value in (settings | extra).items() if value is not None}


def _plain(chunk: Any) -> Json:
    plain = chunk.model_dump(exclude_none=True, warnings=False)
    for choice in plain.get("choices", ()):
        repeated = choice.get("delta", {}).get("provider_specific_fields") or {}
        for name in ("thinking_blocks", "reasoning_content"):
            repeated.pop(name, None)
    return plain


@functools.cache
def load_litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or importing it downloads a price list
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")  # or a call to Claude downloads a list
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or it copies the keys of a .env file into the environment
    warnings.filterwarnings("ignore", "Item .* is using the `ReadOnly` qualifier", UserWarning)  # about its own types
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # its failures reach the user as our errors
    follow_proxy_variables(litellm)
    return litellm


@functools.cache
def library_errors() -> tuple[type[Exception], ...]:
    import httpx
    import openai
    from litellm.llms.base_llm.chat.transformation import BaseLLMException

    return (openai.OpenAIError, BaseLLMException, httpx.HTTPError)
