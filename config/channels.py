"""`bot.channels`: one class for each type of entry."""

import hashlib
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PositiveInt, SecretStr, SerializeAsAny

from .document import spelling
from .section import NO_SECRET, AnyCase, Ids, Name, Port, Section

PLUGIN_GROUP = "vikinggraph.channels"
MIN_POLL_SECONDS = 5
_OPEN_BY_DEFAULT = ("slack", "feishu", "bot_api")  # Each of these belongs to one organisation.


class ChannelSettings(Section):
    type: Name = ""
    """The kind of channel, which is one of those below or the name of a plugin."""
    enabled: bool = True
    """Whether the channel is started."""
    ov_tools_enable: bool = True
    """Whether this channel's turns recall from OpenViking and have its tools."""
    memory_peer: Ids = []
    """Other people whose OpenViking memories this channel's turns may recall."""
    memory_user: Ids = []
    """Accepted for VikingBot's sake, but without effect: use `memory_peer`."""
    allow_from: Ids = []
    """Who may write, or `*` for all; if empty, Slack, Feishu and `bot_api` admit all, and others only paired people."""
    allow_cmd_from: Ids = []
    """Who may use slash commands in the `readonly` and `debug` modes."""

    @property
    def channel_id(self) -> str:
        """Is the middle part of the session key. Stored files are named after it, so it must not change."""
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
    """Makes this entry a Telegram bot."""
    token: SecretStr = NO_SECRET
    """The bot's token, from @BotFather."""
    proxy: str | None = Field(default=None, repr=False)
    """An HTTP or SOCKS proxy for Telegram, instead of the one in the environment."""
    api_base: str = "https://api.telegram.org"
    """The Bot API's address, up to `/bot<token>`."""
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "open"
    """Whether the bot answers every message in a group, or only mentions, replies and commands."""
    groq_api_key: SecretStr = NO_SECRET
    """The key for transcribing voice messages, instead of `GROQ_API_KEY`."""
    groq_api_base: str = "https://api.groq.com/openai/v1"
    """An endpoint that serves `whisper-large-v3` in OpenAI's format."""

    @property
    def channel_id(self) -> str:
        bot_id, colon, _ = self.token.get_secret_value().partition(":")
        return bot_id if colon else "telegram"


class SlackDirectMessages(Section):
    enabled: bool = True
    """Whether the bot answers direct messages."""
    policy: Annotated[Literal["open", "allowlist"], AnyCase] = "open"
    """Whether direct messages are open to every admitted sender, or only to those listed here."""
    allow_from: Ids = []
    """The user ids that may send direct messages when `policy` is `allowlist`."""


class SlackChannel(ChannelSettings):
    type: Name = "slack"
    """Makes this entry a Slack app."""
    bot_token: SecretStr = NO_SECRET
    """The bot's token, which starts with `xoxb-`."""
    app_token: SecretStr = NO_SECRET
    """The app-level token for Socket Mode, which starts with `xapp-`."""
    api_base: str = "https://slack.com/api"
    """The Web API's address."""
    mode: Annotated[Literal["socket"], AnyCase] = "socket"
    """How events arrive, for which Socket Mode is the only choice."""
    group_policy: Annotated[Literal["mention", "open", "allowlist"], AnyCase] = "mention"
    """Whether the bot answers mentions, everything, or everything in the channels of `group_allow_from`."""
    group_allow_from: Ids = []
    """The ids of the Slack channels that are answered when `group_policy` is `allowlist`."""
    dm: SlackDirectMessages = Field(default_factory=SlackDirectMessages)
    """Who may send the bot direct messages."""

    @property
    def channel_id(self) -> str:
        return self.bot_token.get_secret_value()[:20] or "slack"

    @property
    def shown_id(self) -> str:
        return fingerprint(self.channel_id)


class DiscordChannel(ChannelSettings):
    type: Name = "discord"
    """Makes this entry a Discord bot."""
    token: SecretStr = NO_SECRET
    """The bot's token."""
    gateway_url: str = "wss://gateway.discord.gg/?v=10&encoding=json"
    """The address of Discord's gateway, whose query is replaced by the SDK's."""
    api_base: str = "https://discord.com/api/v10"
    """The HTTP API's address."""
    intents: int = 37377
    """The bit mask of events to receive, by default servers, their messages, direct messages and message content."""
    group_policy: Annotated[Literal["open", "mention"], AnyCase] = "open"
    """Whether the bot answers every message in a server, or only mentions and replies."""

    @property
    def channel_id(self) -> str:
        return self.token.get_secret_value()[:20] or "discord"

    @property
    def shown_id(self) -> str:
        return fingerprint(self.channel_id)


class FeishuChannel(ChannelSettings):
    type: Name = "feishu"
    """Makes this entry a Feishu or Lark app."""
    app_id: str = ""
    """The app's id."""
    app_secret: SecretStr = NO_SECRET
    """The app's secret."""
    bot_name: str = ""
    """A further name whose mention counts as a mention of the bot."""
    encrypt_key: SecretStr = NO_SECRET
    """Accepted but unused, because only webhooks need it."""
    verification_token: SecretStr = NO_SECRET
    """Accepted but unused, because only webhooks need it."""
    domain: str = "https://open.feishu.cn"
    """The API's address, which is `https://open.larksuite.com` for Lark."""
    thread_require_mention: bool = True
    """Whether every group message needs a mention, and not only the later messages of a topic."""

    @property
    def channel_id(self) -> str:
        return self.app_id


class EmailChannel(ChannelSettings):
    type: Name = "email"
    """Makes this entry an e-mail account."""
    consent_granted: bool = False
    """Must be true, to confirm that the agent may read and answer this mailbox."""
    imap_host: str = ""
    """The server that mail is read from."""
    imap_port: Port = 993
    """The IMAP server's port."""
    imap_username: str = ""
    """The user name for the IMAP server."""
    imap_password: SecretStr = NO_SECRET
    """The password for the IMAP server."""
    imap_mailbox: str = "INBOX"
    """The folder that is watched for new mail."""
    imap_use_ssl: bool = True
    """Whether IMAP uses TLS from the first byte; if not, it uses STARTTLS where that is offered."""
    smtp_host: str = ""
    """The server that mail is sent through."""
    smtp_port: Port = 587
    """The SMTP server's port."""
    smtp_username: str = ""
    """The user name for the SMTP server."""
    smtp_password: SecretStr = NO_SECRET
    """The password for the SMTP server."""
    smtp_use_tls: bool = True
    """Whether SMTP requires STARTTLS."""
    smtp_use_ssl: bool = False
    """Whether SMTP uses TLS from the first byte, which overrides `smtp_use_tls`."""
    from_address: str = ""
    """The sender of replies, if not `smtp_username`, which also tells accounts and their sessions apart."""
    auto_reply_enabled: bool = True
    """Whether answers are mailed; scheduled messages are mailed either way."""
    poll_interval_seconds: Annotated[float, AfterValidator(lambda seconds: max(seconds, MIN_POLL_SECONDS))] = 30
    """How many seconds pass between checks for mail, which is never fewer than 5."""
    mark_seen: bool = True
    """Whether handled mail is marked as read, instead of getting the keyword `VikingGraphHandled`."""
    max_body_chars: PositiveInt = 12_000
    """How many characters of a mail are read before the rest is cut."""
    subject_prefix: str = "Re: "
    """What is put once before the subject of a reply."""
    authserv_id: str = ""
    """The mail server whose `Authentication-Results` header is trusted to verify senders."""
    trust_from_header: bool = False
    """Whether to skip sender verification and believe the `From` header, which anyone can forge."""
    ca_file: str = ""
    """A file of PEM certificates to trust beside the system's."""
    max_replies_per_thread_per_hour: PositiveInt = 10
    """The most replies to one thread in an hour, which ends loops with other robots."""

    @property
    def channel_id(self) -> str:
        return self.from_address


class BotApiChannel(ChannelSettings):
    type: Name = "bot_api"
    """Makes this entry an HTTP channel."""
    id: str = "default"
    """The name by which requests choose this channel."""
    api_key: SecretStr = NO_SECRET
    """A key that requests to this channel must bring."""
    profile_user_list: Ids = []
    """Accepted for VikingBot's sake, but without effect."""
    need_mention: bool = False
    """Accepted for VikingBot's sake, but without effect."""
    max_concurrent_requests: PositiveInt = 100
    """The most turns that this channel has under way before it refuses requests."""

    @property
    def channel_id(self) -> str:
        return self.id


class OtherChannel(ChannelSettings):
    """Holds an entry whose type has no class of its own. Its other keys are in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    @property
    def channel_id(self) -> str:
        return str((self.model_extra or {}).get("id", "default"))

    @property
    def has_plugin(self) -> bool:
        from importlib.metadata import entry_points

        return self.type in entry_points(group=PLUGIN_GROUP).names

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [("type", self.type), ("enabled", self.enabled)]  # Any of the other keys may be a secret.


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
