import pytest
from pydantic import SecretStr

from vikinggraph.config.model_plan import Credential, ModelPlan
from vikinggraph.providers.factory import context_window
from vikinggraph.providers.litellm_endpoint import call_settings
from vikinggraph.providers.litellm_names import litellm_name

ROUTES = frozenset({"openai", "anthropic", "groq", "openrouter", "ollama", "ollama_chat", "bedrock", "zai"})


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("litellm", "groq/qwen3", "groq/qwen3"),
        ("groq", "openai/gpt-oss-120b", "groq/openai/gpt-oss-120b"),
        ("litellm", "claude-sonnet-4-5", "anthropic/claude-sonnet-4-5"),
        ("anthropic", "bedrock/claude", "bedrock/claude"),
        ("litellm", "qwen-plus", "dashscope/qwen-plus"),
        ("zhipu", "glm-4", "zai/glm-4"),
        ("ollama", "qwen3", "ollama_chat/qwen3"),
        ("ollama", "ollama/qwen3", "ollama/qwen3"),
        ("litellm", "mystery", "mystery"),
    ],
)
def test_names(provider, model, expected):
    assert litellm_name(Credential("a", provider, model), ROUTES) == expected


def test_litellm_quirks():
    def settings(name, **more):
        credential = Credential("a", "litellm", name, SecretStr("key"), **more)
        return call_settings(name, credential, ModelPlan((credential,), "test"))

    assert "api_key" not in settings("bedrock/claude")
    assert settings("bedrock/claude", forward_api_key=True)["api_key"] == "key"
    assert settings("dashscope/qwen")["enable_thinking"] is False
    assert (settings("ollama/qwen")["num_ctx"], settings("ollama/qwen")["think"]) == (16384, False)


@pytest.mark.parametrize(
    ("models", "tokens"),
    [
        (["openai:mystery"], 128_000),
        (["ollama:gemini-like"], 16_384),
        (["embedded:small"], 16_384),
        (["gemini:gemini-2.5-pro", "anthropic:claude-sonnet-4-5"], 200_000),
    ],
)
def test_context_window(models, tokens):
    credentials = tuple(Credential(name, *name.split(":")) for name in models)
    assert context_window(ModelPlan(credentials, "test")) == tokens
