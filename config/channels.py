"""`bot.channels`: one class for each type of entry."""

import hashlib
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PositiveInt, SecretStr, SerializeAsAny

from .document import spelling
from .section import NO_SECRET, AnyCase, Ids, Name, Port, Section

PLUGIN_GROUP = "vikinggraph.channels"
MIN_POLL_SECONDS = 5
_OPEN_BY_DEFAULT = ("slack", "feishu", "bot_api")  # each belongs to one organisation


class ChannelSettings(Section):
    type: Name = ""
    enabled: bool = True
    ov_tools_enable: bool = True
    memory_peer: Ids = []
    memory_user: Ids = []
    allow_from: Ids = []
    allow_cmd_from: Ids = []

    @property
    def channel_id(self) -> str:
        """The middle part of the session key. Stored files are named after it, so it must not change."""
        return "default"

    @property
    def channel_key(self) -> str:
        return f"{self.type}__{self.channel_id}"

    @property
    def shown_id(self) -> str:
        return self.channel_id

    @property
    def label(self) -> str:
        return f"{self.type} {self.shown_id}"

    @property
    def is_open(self) -> bool:
        """Whether everyone who can reach the channel may talk."""
        return "*" in self.allow_from or (not self.allow_from and self.type in _OPEN_BY_DEFAULT)


class TelegramChannel(ChannelSettings):
    type: Name = "telegram"
    token: SecretStr = NO_SECRET
    proxy: str | None = Field(default=None, repr=False)
    api_base: str = "https://api.telegram.org"
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "open"
    groq_api_key: SecretStr = NO_SECRET
    groq_api_base: str = "https://api.groq.com/openai/v1"

    @property
    def channel_id(self) -> str:
        bot_id, colon, _ = self.token.get_secret_value().partition(":")
        return bot_id if colon else "telegram"


class SlackDirectMessages(Section):
    enabled: bool = True
    policy: Annotated[Literal["open", "allowlist"], AnyCase] = "open"
    allow_from: Ids = []


class SlackChannel(ChannelSettings):
    type: Name = "slack"
    bot_token: SecretStr = NO_SECRET
    app_token: SecretStr = NO_SECRET
    api_base: str = "https://slack.com/api"
    mode: Annotated[Literal["socket"], AnyCase] = "socket"
    group_policy: Annotated[Literal["mention", "open", "allowlist"], AnyCase] = "mention"
    group_allow_from: Ids = []
    dm: SlackDirectMessages = Field(default_factory=SlackDirectMessages)

    @property
    def channel_id(self) -> str:
        return self.bot_token.get_secret_value()[:20] or "slack"

    @property
    def shown_id(self) -> str:
        return fingerprint(self.channel_id)


class DiscordChannel(ChannelSettings):
    type: Name = "discord"
    token: SecretStr = NO_SECRET
    gateway_url: str = "wss://gateway.discord.gg/?v=10&encoding=json"
    api_base: str = "https://discord.com/api/v10"
    intents: int = 37377
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "open"

    @property
    def channel_id(self) -> str:
        return self.token.get_secret_value()[:20] or "discord"

    @property
    def shown_id(self) -> str:
        return fingerprint(self.channel_id)


class FeishuChannel(ChannelSettings):
    type: Name = "feishu"
    app_id: str = ""
    app_secret: SecretStr = NO_SECRET
    bot_name: str = ""
    encrypt_key: SecretStr = NO_SECRET
    verification_token: SecretStr = NO_SECRET
    domain: str = "https://open.feishu.cn"
    thread_require_mention: bool = True

    @property
    def channel_id(self) -> str:
        return self.app_id


class EmailChannel(ChannelSettings):
    type: Name = "email"
    consent_granted: bool = False
    imap_host: str = ""
    imap_port: Port = 993
    imap_username: str = ""
    imap_password: SecretStr = NO_SECRET
    imap_mailbox: str = "INBOX"
    imap_use_ssl: bool = True
    smtp_host: str = ""
    smtp_port: Port = 587
    smtp_username: str = ""
    smtp_password: SecretStr = NO_SECRET
    smtp_use_tls: bool = True
    smtp_use_ssl: bool = False
    from_address: str = ""
    auto_reply_enabled: bool = True
    poll_interval_seconds: Annotated[float, AfterValidator(lambda seconds: max(seconds, MIN_POLL_SECONDS))] = 30
    mark_seen: bool = True
    max_body_chars: PositiveInt = 12_000
    subject_prefix: str = "Re: "
    authserv_id: str = ""
    trust_from_header: bool = False
    ca_file: str = ""
    max_replies_per_thread_per_hour: PositiveInt = 10

    @property
    def channel_id(self) -> str:
        return self.from_address


class BotApiChannel(ChannelSettings):
    type: Name = "bot_api"
    id: str = "default"
    api_key: SecretStr = NO_SECRET
    profile_user_list: Ids = []
    need_mention: bool = False
    max_concurrent_requests: PositiveInt = 100

    @property
    def channel_id(self) -> str:
        return self.id


class OtherChannel(ChannelSettings):
    """A type with no class of its own. Its other keys are in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    @property
    def channel_id(self) -> str:
        return str((self.model_extra or {}).get("id", "default"))

    @property
    def has_plugin(self) -> bool:
        from importlib.metadata import entry_points

        return self.type in entry_points(group=PLUGIN_GROUP).names

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [("type", self.type), ("enabled", self.enabled)]  # any of the other keys may be a secret


CHANNEL_TYPES: dict[str, type[ChannelSettings]] = {
    "telegram": TelegramChannel,
    "slack": SlackChannel,
    "discord": DiscordChannel,
    "feishu": FeishuChannel,
    "email": EmailChannel,
    "bot_api": BotApiChannel,
}


def fingerprint(token_start: str) -> str:
    return "#" + hashlib.sha256(token_start.encode()).hexdigest()[:6]


def class_of(entry: dict[str, Any]) -> type[ChannelSettings] | None:
    return CHANNEL_TYPES.get(str(entry.get(spelling(entry, "type"))).strip().lower())


def _by_type(entry: Any) -> Any:
    return (class_of(entry) or OtherChannel).model_validate(entry) if isinstance(entry, dict) else entry


AnyChannel = Annotated[SerializeAsAny[ChannelSettings], BeforeValidator(_by_type)]
