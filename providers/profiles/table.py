"""The table of provider profiles. A new vendor is one row; `profile.py` explains the columns.

Every row that applies to a model counts, and a later row overrides an earlier one.
"""

from .profile import ImageLimits, Profile

_OPENAI_REASONERS = r"(^|/)(gpt-([5-9]|[12]\d)(?!-chat)|o[134])\b"
_LITELLM = "https://github.com/BerriAI/litellm/tree/main/litellm/llms"
_VISION_LIST = "https://github.com/BerriAI/litellm/blob/main/model_prices_and_context_window.json"
_OVERFLOW_LIST = "https://github.com/earendil-works/pi/blob/main/packages/ai/src/utils/overflow.ts"
_OPENAI_PROFILE = "https://github.com/pydantic/pydantic-ai/blob/main/pydantic_ai_slim/pydantic_ai/profiles/openai.py"

# A bare model name goes to the first vendor whose `family` it matches, so the hosts of others' models come first.
_HOSTS = (
    Profile(
        source="https://openrouter.ai/docs/api/reference/errors-and-debugging",
        names=("openrouter",),
        hosts=r"openrouter\.ai",
        client="direct",
        base="https://openrouter.ai/api/v1",
        model_prefix="openrouter/(?=.*/)",
        route="openrouter",
        family="openrouter",
        hosts_other_makers=True,
        error_words={
            "no_vision": "no endpoints found that support image",
            "unknown_model": "is not a valid model id",
            "content": "requires moderation|input was flagged",
        },
    ),
    Profile(
        source="https://github.com/vllm-project/vllm/issues/9019",
        names=("vllm", "hosted_vllm"),
        client="direct",
        base="http://localhost:8000/v1",
        is_local=True,
        model_prefix="hosted_vllm/",
        route="hosted_vllm",
        family="hosted_vllm",
        hosts_other_makers=True,
        error_words={
            "roles_must_alternate": "roles must alternate",
            "no_system_role": "system role (is )?not supported",
            "no_vision": "is not a multimodal model",
        },
    ),
    Profile(
        source="https://github.com/ollama/ollama/blob/main/docs/api.md",
        names=("ollama", "ollama_chat"),
        is_local=True,
        # LiteLLM's route "ollama" is the completion API, which has no tools.
        route="ollama_chat",
        family="ollama",
        hosts_other_makers=True,
        # Without this, Ollama cuts the prompt to a few thousand tokens and says nothing.
        body={"num_ctx": 16_384},
        thinking_on={"think": True},
        thinking_off={"think": False},
        thinking_is_optional=True,
        images=ImageLimits(types=("image/png", "image/jpeg")),
        error_words={
            "too_long": "prompt too long|exceeds? (the )?(max )?context length",
            "no_vision": "missing data required for image input",
            "parameter": "does not support thinking",
            "content": "failed to process inputs|image: unknown format",
        },
    ),
    Profile(
        source="https://github.com/ggml-org/llama.cpp/pull/15780",
        names=("llamacpp", "llama.cpp"),
        client="direct",
        base="http://localhost:8080/v1",
        base_suffix="/v1",
        is_local=True,
        thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
        thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
        thinking_is_optional=True,
        images=ImageLimits(types=("image/png", "image/jpeg")),
        error_codes={"exceed_context_size_error": "too_long"},
        error_words={
            "too_long": "exceeds the available context size|context size has been exceeded",
            "no_vision": "image input is not supported",
            "content": "failed to load image",
        },
    ),
    Profile(
        source=_OVERFLOW_LIST,
        names=("lmstudio", "lm_studio"),
        client="direct",
        base="http://localhost:1234/v1",
        base_suffix="/v1",
        is_local=True,
        model_prefix="lm_studio/",
        route="lm_studio",
        hosts_other_makers=True,
        images=ImageLimits(types=("image/png", "image/jpeg")),
        error_words={
            "too_long": "greater than the context length|loaded with context length of only",
            "no_vision": "does not support (images?|vision)",
        },
    ),
    Profile(source="providers/local/", names=("embedded",), client="embedded", is_local=True, window=16_384),
    Profile(
        source=f"{_OVERFLOW_LIST} and https://github.com/earendil-works/pi/pull/120",
        names=("groq",),
        hosts=r"api\.groq\.com",
        route="groq",
        hosts_other_makers=True,
        refuses=frozenset({"reasoning_content"}),
        # The model wrote a call that Groq could not parse, and it may do better the next time.
        error_codes={"tool_use_failed": "transient"},
        error_words={
            "too_long": "reduce the length of the messages",
            "no_vision": r"content must be a string",
            "parameter": "is unsupported|is not supported with this model",
        },
    ),
    Profile(source=_LITELLM, names=("together_ai", "deepinfra"), hosts_other_makers=True),
    Profile(
        source=_LITELLM,
        names=("bedrock", "sagemaker", "sagemaker_chat", "sagemaker_nova", "vertex_ai", "vertex_ai_beta"),
        has_own_login=True,
        error_words={"too_long": "input is too long"},
    ),
)

_MAKERS = (
    Profile(
        source="https://github.com/charmbracelet/crush/pull/3810 and https://github.com/earendil-works/pi/pull/120",
        names=("anthropic",),
        route="anthropic",
        family="claude|anthropic",
        error_codes={"request_too_large": "too_long"},
        error_words={
            "too_long": "prompt is too long|exceed context limit",
            "no_credit": "credit balance is too low",
            "unknown_model": r"^model: \S+$",
            "reasoning_invalid": "invalid `(signature|data)` in|thinking`? blocks.* cannot be modified",
            "parameter": "is deprecated for this model|may only be set to|is not supported for this model",
        },
    ),
    Profile(
        source="https://api-docs.deepseek.com/quick_start/error_codes and https://github.com/earendil-works/pi/issues/3636",
        names=("deepseek",),
        hosts=r"api\.deepseek\.com",
        client="direct",
        base="https://api.deepseek.com/v1",
        model_prefix="deepseek/",
        route="deepseek",
        family="deepseek",
        thinking_is_optional=True,
        thinking_on={"thinking": {"type": "enabled"}},
        thinking_off={"thinking": {"type": "disabled"}},
        reasoning_field="reasoning_content",
        error_words={
            "unknown_model": "model not exist",
            "no_vision": "unknown variant `image_url`",
            "reasoning_missing": "reasoning_content`? in the thinking mode must be|missing `reasoning_content",
        },
    ),
    Profile(
        source="https://github.com/RooCodeInc/Roo-Code/issues/3883 and https://github.com/erain/glue/releases/tag/v1.8.0",
        names=("gemini", "google"),
        route="gemini",
        family="gemini|google",
        images=ImageLimits(types=("image/png", "image/jpeg", "image/webp")),
        error_codes={"API_KEY_INVALID": "bad_key"},
        error_words={
            "too_long": "exceeds the maximum number of tokens",
            "bad_key": "api key not valid",
            "unknown_model": "is not found for api version",
            "reasoning_invalid": "(corrupted|invalid) thought signature",
        },
    ),
    Profile(
        source=_LITELLM,
        names=("nvidia_nim",),
        route="nvidia_nim",
        family="nvidia_nim|nemotron",
        hosts_other_makers=True,
    ),
    Profile(
        source=f"{_OPENAI_PROFILE} and https://github.com/openai/codex/issues/8145",
        names=("openai",),
        client="direct",
        base="https://api.openai.com/v1",
        needs_key=True,
        route="openai",
        family=r"gpt|\bo[134]\b",
        error_codes={
            "context_length_exceeded": "too_long",
            "string_above_max_length": "too_long",
            "insufficient_quota": "no_credit",
            "invalid_api_key": "bad_key",
            "model_not_found": "unknown_model",
            "invalid_encrypted_content": "reasoning_invalid",
            "unsupported_parameter": "parameter",
            "unsupported_value": "parameter",
            "unknown_parameter": "parameter",
        },
        error_words={
            "too_long": "maximum context length|context window",
            "unknown_model": r"model \S+ (does not exist|not found)",
            "no_vision": "image_url is only supported by certain models",
            "reasoning_invalid": "items are not persisted|without its required (following|'reasoning') item",
            "needs_responses": r"use /v1/responses|only supported in v1/responses",
            "parameter": "unsupported (parameter|value)|unrecognized request argument|unknown (parameter|field|name)"
            "|must be verified to generate reasoning summaries",
        },
    ),
    Profile(
        source="https://learn.microsoft.com/en-us/azure/foundry-classic/openai/how-to/responses",
        names=("azure",),
        client="direct",
        api_version="2025-01-01-preview",
        needs_key=True,
        key_header="api-key",
        error_codes={"DeploymentNotFound": "unknown_model", "content_filter": "content"},
    ),
    Profile(
        source="https://github.com/agentscope-ai/QwenPaw/issues/272",
        names=("volcengine",),
        client="direct",
        base="https://ark.cn-beijing.volces.com/api/v3",
        needs_key=True,
        thinking_on={"thinking": {"type": "enabled"}},
        thinking_off={"thinking": {"type": "disabled"}},
        error_codes={"AccountOverdueError": "no_credit", "InvalidEndpointOrModel.NotFound": "unknown_model"},
        error_words={"too_long": "exceeds? max message tokens"},
    ),
    Profile(
        source="https://platform.kimi.ai/docs/api/models-overview",
        names=("kimi",),
        client="direct",
        base="https://api.kimi.com/coding",
        base_suffix="/v1",
        needs_key=True,
        model_aliases={"kimi-code": "kimi-for-coding", "k2p5": "kimi-for-coding"},
        reasoning_field="reasoning_content",
    ),
    Profile(
        source="https://github.com/charmbracelet/crush/issues/2696",
        names=("moonshot",),
        hosts=r"api\.moonshot\.(ai|cn)",
        route="moonshot",
        family="moonshot|kimi",
        reasoning_field="reasoning_content",
        error_codes={"exceeded_current_quota_error": "no_credit"},
        error_words={
            "too_long": "exceeded model token limit",
            "reasoning_missing": "reasoning_content is missing",
            "parameter": "only [0-9.]+ is allowed for this model",
        },
    ),
    Profile(
        source="https://docs.z.ai/api-reference/api-code",
        names=("glm",),
        client="direct",
        base="https://api.z.ai/api/coding/paas/v4",
        needs_key=True,
        error_codes={"1261": "too_long", "1113": "no_credit", "1211": "unknown_model"},
    ),
    Profile(source=_LITELLM, names=("zai", "zhipu"), route="zai", family="glm|zhipu"),
    Profile(
        source="https://help.aliyun.com/en/model-studio/error-code",
        names=("dashscope",),
        hosts=r"dashscope.*",
        route="dashscope",
        family="qwen|dashscope",
        thinking_on={"enable_thinking": True},
        thinking_off={"enable_thinking": False},
        error_codes={"Arrearage": "no_credit"},
        error_words={"too_long": "range of input length", "no_credit": "account is in good standing"},
    ),
    Profile(
        source=_OVERFLOW_LIST,
        names=("minimax",),
        route="minimax",
        family="minimax",
        error_words={"no_credit": "insufficient balance"},
    ),
    Profile(
        source="https://github.com/nearai/ironclaw/issues/1241",
        names=("mistral",),
        hosts=r"api\.mistral\.ai",
        route="mistral",
        call_ids="[A-Za-z0-9]{9}",
        roles_alternate=True,
        error_words={
            "unknown_model": "^invalid model: ",
            "roles_must_alternate": "unexpected role 'user' after role 'tool'",
            "parameter": "extra inputs are not permitted",
        },
    ),
    Profile(
        source="https://github.com/NousResearch/hermes-agent/pull/23435",
        names=("xai",),
        hosts=r"api\.x\.ai",
        route="xai",
        images=ImageLimits(types=("image/png", "image/jpeg")),
        error_words={
            "too_long": "maximum prompt length",
            "no_credit": "used all available credits",
            "bad_key": "incorrect api key",
            "parameter": "does not support parameter",
        },
    ),
)

_MODELS = (
    Profile(source=_VISION_LIST, models=r"gpt-3\.?5", window=16_000, sees_images=False),
    Profile(source=_VISION_LIST, models=r"gpt-4(-0613)?$", window=8_192, sees_images=False),
    Profile(source=_VISION_LIST, models=r"gpt-4\.1", window=1_000_000),
    Profile(source=_VISION_LIST, models=r"gpt-5(?!.*chat)", window=272_000),
    Profile(source=_VISION_LIST, models=r"\bo[134]\b|glm-(4\.[67]|5)|minimax-m", window=200_000),
    Profile(source=_VISION_LIST, models=r"doubao-seed|kimi-(for-coding|code|k2\.5)|k2p5", window=224_000),
    Profile(source=_VISION_LIST, models=r"o3-mini|gpt-oss|deepseek-(chat|reasoner|r1|v3|v4-pro)", sees_images=False),
    Profile(
        source=_OPENAI_PROFILE,
        models=_OPENAI_REASONERS,
        max_tokens_field="max_completion_tokens",
        reasoning_effort="low",
        refuses_while_thinking=frozenset({"temperature"}),
    ),
    Profile(
        source=_OPENAI_PROFILE, names=("azure",), hosts=r"api\.openai\.com", models=_OPENAI_REASONERS, api="responses"
    ),
    Profile(
        source="https://github.com/BerriAI/litellm/pull/34569",
        names=("openai", "azure"),
        models=r"^gpt-5\.([4-9]|\d\d)",
        effort_with_chat_tools="none",
    ),
    Profile(
        source="https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks",
        models="claude",
        window=200_000,
        refuses_while_thinking=frozenset({"temperature"}),
        signs_prefix=True,
    ),
    Profile(
        source=_LITELLM,
        names=("anthropic", "openrouter", "bedrock", "vertex_ai", "azure_ai", "databricks"),
        models="claude",
        needs_cache_markers=True,
    ),
    # LiteLLM carries Gemini's signature inside a call's id, and Kimi reads the tool's name from it.
    Profile(source=_LITELLM, models="gemini", window=1_000_000, call_ids=".+"),
    Profile(source=_LITELLM, models="kimi|k2p5", call_ids=".+"),
    Profile(
        source="https://github.com/nearai/ironclaw/issues/1241",
        models="(mi[sx]|minis|magis|dev?s|codes|pix)tral",
        call_ids="[A-Za-z0-9]{9}",
        roles_alternate=True,
    ),
)

PROFILES = (*_HOSTS, *_MAKERS, *_MODELS)
