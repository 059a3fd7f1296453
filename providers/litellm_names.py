"""The name by which LiteLLM knows a credential's model."""

import re

from ..config.model_plan import Credential

# In order: the first family whose pattern is found in a bare model name serves it.
_FAMILIES = {
    "openrouter": "openrouter",
    "hosted_vllm": "hosted_vllm",
    "ollama": "ollama",
    "anthropic": "claude|anthropic",
    "deepseek": "deepseek",
    "gemini": "gemini|google",
    "nvidia_nim": "nvidia_nim|nemotron",
    "openai": r"gpt|\bo[134]\b",
    "moonshot": "moonshot|kimi",
    "zai": "glm|zhipu",
    "dashscope": "qwen|dashscope",
    "minimax": "minimax",
}
_ALIASES = {"zhipu": "zai", "google": "gemini", "vllm": "hosted_vllm", "ollama": "ollama_chat"}
_SIBLINGS = {"ollama_chat": "ollama", "sagemaker": "sagemaker_chat"}
_HOSTS = frozenset({"openrouter", "hosted_vllm", "nvidia_nim", "groq", "together_ai", "deepinfra", "ollama_chat"})
"""They serve other makers' models, so `openai/` in a name is the maker and not the route."""
_EXPLICIT = frozenset(
    {"openai", "ollama", "ollama_chat", "azure", "azure_ai", "azure_text", "bedrock", "vertex_ai", "github_copilot"}
    | {"sagemaker", "sagemaker_chat", "sagemaker_nova"}
)


def litellm_name(credential: Credential, routes: frozenset[str]) -> str:
    """`routes` are the prefixes that LiteLLM knows."""
    model, provider = credential.model, _ALIASES.get(credential.provider, credential.provider)
    prefix, slash, rest = model.partition("/")
    prefix = prefix if slash else ""
    if prefix == "zhipu":
        return f"zai/{rest}"
    if provider in routes:
        routed = prefix in (provider, _SIBLINGS.get(provider)) or (prefix in _EXPLICIT and provider not in _HOSTS)
        return model if routed else f"{provider}/{model}"
    if prefix in routes:
        return model
    for family, pattern in _FAMILIES.items():
        if re.search(pattern, model, re.IGNORECASE):
            return f"{family}/{model}"
    return f"openai/{model}" if credential.api_base else model
