"""Finds a model to talk to, even when nothing is configured."""

import os
from dataclasses import dataclass

from pydantic import SecretStr

from ...config.model_plan import Credential, ModelPlan, plan_for, plan_from
from ...config.root import Config
from ...core.errors import ConfigError
from ...providers.local.source import MODEL_VARIABLE, default_model, is_installed
from ...providers.profiles.lookup import checked


@dataclass(frozen=True)
class KnownProvider:
    name: str
    model: str
    key_variables: tuple[str, ...]
    base_variables: tuple[str, ...]

    @property
    def key_variable(self) -> str | None:
        return _first_set(self.key_variables)

    @property
    def base_variable(self) -> str | None:
        return _first_set(self.base_variables)


KNOWN_PROVIDERS = (
    KnownProvider("openai", "gpt-5.4-mini", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE")),
    KnownProvider(
        "anthropic", "claude-sonnet-5-5", ("ANTHROPIC_API_KEY",), ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE")
    ),
    KnownProvider("gemini", "gemini-flash-latest", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("GEMINI_API_BASE",)),
    KnownProvider("openrouter", "deepseek/deepseek-v4-flash", ("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",)),
    KnownProvider("deepseek", "deepseek-flash", ("DEEPSEEK_API_KEY",), ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE")),
    KnownProvider(
        "volcengine",
        "doubao-seed-2-1-pro-260915",
        ("ARK_API_KEY", "VOLCENGINE_API_KEY"),
        ("ARK_BASE_URL", "VOLCENGINE_API_BASE"),
    ),
)


def choose_model(config: Config) -> ModelPlan:
    """Takes the configured model, else one with a key in the environment, else the embedded one. It reads files."""
    if plan := plan_from(config):
        return checked(plan)
    if _first_set((MODEL_VARIABLE,)):  # Naming a local model outweighs a key that happens to be set.
        return _embedded(config)
    for provider in KNOWN_PROVIDERS:
        if provider.key_variable:
            key = SecretStr(os.environ[provider.key_variable].strip())
            base = os.environ[provider.base_variable].strip() if provider.base_variable else None
            credential = Credential(provider.key_variable, provider.name, provider.model, key, base)
            return plan_for([credential], "environment", config)
    if config.path is None and is_installed():
        return _embedded(config)
    variables = ", ".join(provider.key_variables[0] for provider in KNOWN_PROVIDERS)
    problem = f"{config.path} names no model" if config.path else "No model is configured"
    then = " and then 'vikingbot init --provider embedded'" if config.path else ""
    raise ConfigError(
        f"{problem}. Run 'vikingbot init'; or set one of {variables}; "
        f"or, for a small model that needs no key, run pip install '.[local]' in the project's folder{then}."
    )


def _embedded(config: Config) -> ModelPlan:
    template = config.bot.agents.chat_template or None
    return plan_for([Credential("embedded", "embedded", default_model(), chat_template=template)], "embedded", config)


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)
