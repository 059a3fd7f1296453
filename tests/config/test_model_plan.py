import pytest

from vikinggraph.config.loading import config_from
from vikinggraph.config.model_plan import plan_from
from vikinggraph.core.errors import ConfigError
from vikinggraph.providers.profiles.lookup import checked

VLM = {"provider": " OpenAI ", "model": "big", "api_key": "vlm-key"}


def plan(vlm=None, **agents):
    return plan_from(config_from({"vlm": vlm, "bot": {"agents": agents}}, None))


def keys(plan):
    return [each.api_key and each.api_key.get_secret_value() for each in plan.credentials]


def test_vlm_is_inherited():
    found = plan(VLM)
    assert (found.source, found.temperature, found.thinking, found.timeout) == ("vlm", None, False, 600)
    assert (found.credentials[0].provider, keys(found)) == ("openai", ["vlm-key"])
    assert "vlm-key" not in repr(found)
    assert plan() is None


def test_agents_override_generation_settings_but_not_headers():
    vlm = VLM | {"temperature": 0, "timeout": 5, "max_tokens": 1, "extra_headers": {"A": "vlm"}}
    assert (plan(vlm).temperature, plan(vlm).timeout) == (0, 5)
    found = plan(vlm, temperature=1, thinking=True, timeout=6, maxTokens=2, extraHeaders={"A": "agents"})
    assert (found.temperature, found.thinking, found.timeout) == (1, True, 6)
    assert (found.credentials[0].max_tokens, found.credentials[0].extra_headers) == (2, {"A": "vlm"})


def test_an_own_model_borrows_nothing():
    found = plan(VLM | {"api_base": "http://vlm.invalid"}, provider="litellm", model="own")
    assert (found.source, found.thinking) == ("bot.agents", True)
    assert (keys(found), found.credentials[0].api_base) == ([None], None)


def test_a_credential_takes_the_parents_key_only_for_the_same_provider():
    found = plan(VLM | {"credentials": [{"model": "small"}, {"provider": "litellm", "id": "spare"}]})
    assert [(each.id, each.model) for each in found.credentials] == [("credential-0", "small"), ("spare", "big")]
    assert keys(found) == ["vlm-key", None]


def test_the_older_providers_and_backup_keys_still_work():
    found = plan({"model": "m", "providers": {"kimi": {}, "glm": {"api_key": "old"}}, "backup": VLM})
    assert [each.provider for each in found.credentials] == ["glm", "openai"]
    assert keys(found) == ["old", "vlm-key"]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"model": "m"}, "needs bot.agents.provider"),
        ({"credentials": [{"api_key": "k"}]}, "credentials.0.model is missing"),
        ({"vlm": {"api_key": "k"}}, "vlm.model is missing"),
        ({"vlm": {"model": "m"}}, "vlm.api_key is missing"),
        ({"vlm": VLM | {"provider": "azure"}}, "azure needs it"),
        ({"vlm": VLM | {"provider": "openai-codex"}}, "not supported"),
        ({"vlm": VLM | {"api_base": "localhost:1"}}, "must start with http"),
        ({"vlm": VLM | {"credentials": [{"id": "a"}, {"id": "a"}]}}, "same id"),
    ],
)
def test_a_contradiction_is_refused(settings, problem):
    with pytest.raises(ConfigError, match=problem):
        checked(plan(**settings))
