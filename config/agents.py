"""The model and the agent loop: root `vlm` and `bot.agents`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from .section import NO_SECRET, AnyCase, Name, Section

DEFAULT_MODEL = "default"


class Price(Section):
    """US dollars for a million tokens. Cached tokens cost as much as other input unless stated."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class BudgetSettings(Section):
    model_config = ConfigDict(extra="forbid")  # a misspelt key must not switch a cap off

    tokens_per_turn: PositiveInt | None = None
    tokens_per_sender_per_day: PositiveInt | None = None
    tokens_per_day: PositiveInt | None = None


class CredentialSettings(Section):
    id: str = ""
    provider: Name = ""
    model: str = ""
    api_key: SecretStr = NO_SECRET
    api_base: str = ""
    api_version: str = ""
    api: Annotated[Literal["", "chat", "responses"], AnyCase] = ""
    forward_api_key: bool | None = None
    extra_headers: dict[str, str] = Field(default={}, repr=False)
    extra_request_body: dict[str, Any] = Field(default={}, repr=False)
    reasoning_effort: str = ""
    keepalive_expiry: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    price: Price | None = None
    chat_template: str = ""  # a Jinja file, for the embedded model
    stream: Any = Field(default=None, repr=False, exclude=True)

    @model_validator(mode="after")
    def _refuse_stream(self) -> Self:
        if self.stream is not None or "stream" in self.extra_request_body:
            raise ValueError("'stream' is not a setting, here or in extra_request_body: remove it")
        return self


class ModelSettings(CredentialSettings):
    """What `vlm` and `bot.agents` share. Its own keys are the defaults of each entry in `credentials`."""

    credentials: list[CredentialSettings] = []
    failback_timeout_seconds: NonNegativeFloat = 600
    failback_request_count: NonNegativeInt = 50
    temperature: float | None = Field(default=None, ge=0, le=2)
    thinking: bool = False
    timeout: PositiveFloat | None = None
    first_token_timeout: PositiveFloat | None = None
    reply_timeout: PositiveFloat = 1800
    max_retries: NonNegativeInt = 3


class VlmSettings(ModelSettings):
    backend: Name = ""  # the old name of `provider`
    providers: dict[str, CredentialSettings] = {}
    default_provider: Name = ""
    backup: "VlmSettings | None" = None

    @model_validator(mode="after")
    def _refuse_nested_backup(self) -> Self:
        if self.backup and self.backup.backup:
            raise ValueError("a backup cannot have a backup: list them under 'credentials'")
        return self


class NamedModelSettings(ModelSettings):
    context_window: PositiveInt | None = None


class AgentSettings(NamedModelSettings):
    thinking: bool = True
    models: dict[Name, NamedModelSettings] = {}
    compaction_model: Name = ""
    heartbeat_model: Name = ""
    subagent_model: Name = ""
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    max_tool_iterations: PositiveInt = 50
    memory_window: PositiveInt = 50
    keep_checkpoints: PositiveInt = 1
    subagent_enabled: bool = True
    subagent_max_concurrency: PositiveInt = 8
    subagent_timeout: PositiveFloat = 1800
    gen_image_model: str = "openai/doubao-seedream-4-5-251128"
    gen_image_api_key: SecretStr = NO_SECRET
    gen_image_api_base: str = ""
    session_context_enabled: bool = True
    session_context_token_budget: NonNegativeInt = 3000
    commit_token_threshold: NonNegativeInt = 200_000
    commit_keep_recent_turn_count: NonNegativeInt = 3
    commit_retained_message_token_budget: NonNegativeInt = 6000
    commit_min_raw_tail_steps: NonNegativeInt = 1

    @model_validator(mode="after")
    def _check_model_names(self) -> Self:
        if DEFAULT_MODEL in self.models:
            raise ValueError(f"'{DEFAULT_MODEL}' is the main model's name: give that entry of models another")
        for key in ("compaction_model", "heartbeat_model", "subagent_model"):
            if (name := getattr(self, key)) not in ("", DEFAULT_MODEL, *self.models):
                raise ValueError(f"{key} is '{name}', but no entry of models has that name")
        return self

    @property
    def has_own_model(self) -> bool:
        return bool(self.model or self.credentials)
