import json
from importlib.metadata import distribution
from pathlib import Path

import pytest

from vikinggraph.app.bootstrap import first_run
from vikinggraph.app.bootstrap.first_run import KNOWN_PROVIDERS, choose_model
from vikinggraph.config.loading import config_from
from vikinggraph.config.root import Config
from vikinggraph.core.errors import ConfigError
from vikinggraph.providers.local.source import DEFAULT_MODEL


@pytest.mark.parametrize("provider", KNOWN_PROVIDERS, ids=lambda each: each.name)
def test_a_key_in_the_environment_is_enough(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    monkeypatch.setenv(provider.key_variables[0], "key\n")
    monkeypatch.setenv(provider.base_variables[0], "http://127.0.0.1:1/v1")
    plan = choose_model(Config())
    (found,) = plan.credentials
    assert (plan.source, found.provider, found.api_base) == ("environment", provider.name, "http://127.0.0.1:1/v1")
    assert found.api_key.get_secret_value() == "key"


def test_litellm_knows_every_default_model():
    prices = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    models = json.loads(prices.read_bytes())
    for each in KNOWN_PROVIDERS:
        assert (models.get(f"{each.name}/{each.model}") or models[each.model])["supports_function_calling"]


def test_the_configured_model_comes_first(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert choose_model(config_from({"vlm": {"model": "m", "api_key": "k"}}, None)).source == "vlm"


def test_the_embedded_model_serves_only_when_there_is_no_file():
    assert choose_model(Config()).credentials[0].model == DEFAULT_MODEL
    with pytest.raises(ConfigError, match=r"ov\.conf names no model"):
        choose_model(config_from({}, Path("ov.conf")))


def test_with_nothing_the_ways_forward_are_named(monkeypatch):
    monkeypatch.setattr(first_run, "is_installed", lambda: False)
    with pytest.raises(ConfigError, match=r"vikingbot init.*OPENAI_API_KEY.*\[local\]"):
        choose_model(Config())


def test_a_named_embedded_model_comes_before_a_key_and_after_the_configuration(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("VIKINGBOT_EMBEDDED_MODEL", "mine.gguf")
    (found,) = choose_model(Config()).credentials
    assert (found.provider, found.model) == ("embedded", "mine.gguf")
    assert choose_model(config_from({"vlm": {"model": "m", "api_key": "k"}}, None)).source == "vlm"
