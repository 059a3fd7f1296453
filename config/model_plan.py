"""Works out from `vlm` and `bot.agents` which models to call, and in what order."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from pydantic import SecretStr

from ..core.errors import ConfigError
from .agents import AgentSettings, CredentialSettings, ModelSettings, Price, VlmSettings
from .root import Config

DEFAULT_TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class Credential:
    id: str
    provider: str
    model: str
    api_key: SecretStr | None = None
    api_base: str | None = None
    api_version: str | None = None
    forward_api_key: bool = False
    extra_headers: dict[str, str] = field(default_factory=dict, repr=False)
    extra_request_body: dict[str, Any] = field(default_factory=dict, repr=False)
    reasoning_effort: str | None = None
    keepalive_expiry: float | None = None
    max_tokens: int | None = None
    price: Price | None = None
    chat_template: str | None = None
    api: Literal["chat", "responses"] | None = None
    section: str = field(default="bot.agents", compare=False)
    """It is the section of ov.conf that sets it, or "images", or "environment" with the key's variable as `id`."""

    def setting(self, name: str) -> str:
        """Returns the name under which an error message refers to one of the credential's settings."""
        if self.section == "environment":
            return {"api_key": self.id, "api_base": "the provider's address variable"}.get(name, f"bot.agents.{name}")
        return f"bot.agents.gen_image_{name}" if self.section == "images" else f"{self.section}.{name}"


@dataclass(frozen=True)
class ModelPlan:
    credentials: tuple[Credential, ...]  # They are in failover order.
    source: str = "bot.agents"  # It can also be "vlm", "environment" or "embedded".
    temperature: float | None = None
    thinking: bool = False
    thinking_is_stated: bool = False
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    first_token_timeout: float | None = None
    reply_timeout: float = 1800
    max_retries: int = 3
    failback_timeout_seconds: float = 600
    failback_request_count: int = 50
    context_window: int | None = None  # It is set only when the configuration states it.


def plan_from(config: Config) -> ModelPlan | None:
    """Returns the plan that the configuration describes, or None when it names no model."""
    agents, vlm = config.bot.agents, config.vlm
    if agents.has_own_model:
        if not (agents.provider or agents.credentials):
            raise ConfigError("bot.agents.model needs bot.agents.provider, because it borrows nothing from vlm.")
        return _plan(_credentials(agents, "bot.agents"), "bot.agents", agents, agents)
    if vlm.model or vlm.credentials or vlm.api_key or vlm.api_base or vlm.providers or vlm.backup:
        return plan_for(_vlm_credentials(vlm), "vlm", config)
    if agents.api_key or agents.api_base:
        raise ConfigError("bot.agents.model is missing.")
    return None


def plan_for(credentials: list[Credential], source: str, config: Config) -> ModelPlan:
    """Makes a plan for credentials from outside `bot.agents`, whose generation settings still apply."""
    agents = config.bot.agents
    adjusted = [
        replace(
            each,
            max_tokens=agents.max_tokens or each.max_tokens,
            extra_headers=each.extra_headers or agents.extra_headers,
            api=agents.api or each.api,
            section=source if source == "environment" else each.section,
        )
        for each in credentials
    ]
    return _plan(adjusted, source, config.vlm, agents)


def named_plans(config: Config, main: ModelPlan) -> dict[str, ModelPlan]:
    """Makes the plans of `bot.agents.models`. An entry that names no provider uses the main model's account."""
    plans: dict[str, ModelPlan] = {}
    for name, entry in config.bot.agents.models.items():
        if not (entry.provider or entry.api_base or entry.credentials):
            account = ("provider", "api_key", "api_base", "api_version", "forward_api_key", "extra_headers")
            borrowed = {key: getattr(entry, key) or getattr(main.credentials[0], key) for key in account}
            entry = entry.model_copy(update=borrowed)
        tuning = {each.name for each in fields(ModelPlan)} - {"credentials"}
        own = {key: getattr(entry, key) for key in tuning & entry.model_fields_set | {"context_window"}}
        own["thinking_is_stated"] = main.thinking_is_stated or "thinking" in own
        plans[name] = replace(main, credentials=tuple(_credentials(entry, f"bot.agents.models.{name}")), **own)
    return plans


def _plan(credentials: list[Credential], source: str, base: ModelSettings, agents: AgentSettings) -> ModelPlan:
    def chosen(key: str) -> ModelSettings:
        return agents if key in agents.model_fields_set else base

    return ModelPlan(
        tuple(credentials),
        source,
        temperature=chosen("temperature").temperature,
        thinking=chosen("thinking").thinking,
        thinking_is_stated="thinking" in chosen("thinking").model_fields_set,
        first_token_timeout=chosen("first_token_timeout").first_token_timeout,
        reply_timeout=chosen("reply_timeout").reply_timeout,
        timeout=agents.timeout or base.timeout or DEFAULT_TIMEOUT_SECONDS,
        max_retries=chosen("max_retries").max_retries,
        failback_timeout_seconds=base.failback_timeout_seconds,
        failback_request_count=base.failback_request_count,
        context_window=agents.context_window,
    )


def _vlm_credentials(vlm: VlmSettings) -> list[Credential]:
    primary = _credentials(_modernised(vlm), "vlm")
    if vlm.credentials or not vlm.backup:
        return primary
    return [*primary, _credential(_modernised(vlm.backup), CredentialSettings(), "credential-1", "vlm.backup")]


def _modernised(vlm: VlmSettings) -> VlmSettings:
    """Translates the older keys `backend`, `providers` and `default_provider` into today's."""
    entries = {name.strip().lower(): entry for name, entry in vlm.providers.items()}
    usable = [name for name, entry in entries.items() if entry.api_key or len(entries) == 1]
    provider = vlm.provider or vlm.backend or vlm.default_provider or next(iter(usable), "")
    entry = entries.get(provider, CredentialSettings())
    given = {key: value for key, value in entry if value not in (None, "", {}, SecretStr(""))}
    return vlm.model_copy(update={**given, "provider": provider})


def _credentials(parent: ModelSettings, section: str) -> list[Credential]:
    if not parent.credentials:
        return [_credential(parent, parent, "credential-0", section)]
    credentials = [
        _credential(entry, parent, f"credential-{index}", f"{section}.credentials.{index}")
        for index, entry in enumerate(parent.credentials)
    ]
    if len({each.id for each in credentials}) < len(credentials):
        raise ConfigError(f"{section}.credentials: two entries have the same id.")
    return credentials


def _credential(entry: CredentialSettings, parent: CredentialSettings, default_id: str, section: str) -> Credential:
    provider = entry.provider or parent.provider or "openai"
    same_provider = provider == (parent.provider or "openai")
    credential = Credential(
        id=entry.id or default_id,
        provider=provider,
        model=(entry.model or parent.model).strip(),
        api_key=entry.api_key or (parent.api_key if same_provider else None) or None,
        api_base=entry.api_base or parent.api_base or None,
        api_version=entry.api_version or parent.api_version or None,
        forward_api_key=bool(parent.forward_api_key if entry.forward_api_key is None else entry.forward_api_key),
        extra_headers=entry.extra_headers or parent.extra_headers,
        extra_request_body=entry.extra_request_body or parent.extra_request_body,
        reasoning_effort=entry.reasoning_effort or parent.reasoning_effort or None,
        keepalive_expiry=parent.keepalive_expiry if entry.keepalive_expiry is None else entry.keepalive_expiry,
        max_tokens=entry.max_tokens or parent.max_tokens,
        price=entry.price or (parent.price if entry.model in ("", parent.model) else None),
        chat_template=entry.chat_template or parent.chat_template or None,
        api=entry.api or (parent.api if same_provider else "") or None,
        section=section,
    )
    _check(credential, section)
    return credential


def _check(credential: Credential, section: str) -> None:
    if credential.provider == "openai-codex":
        raise ConfigError(
            f"{section}.provider: the openai-codex login is not supported. Use a provider with an API key."
        )
    if not credential.model:
        raise ConfigError(f"{section}.model is missing.")
    if credential.api_base and not credential.api_base.lower().startswith(("http://", "https://")):
        raise ConfigError(f"{section}.api_base must start with http:// or https://.")
