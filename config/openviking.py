"""The settings that are shared with the OpenViking server: root `server` and `storage`, and `bot.ov_server`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, SecretStr

from .section import NO_SECRET, AnyCase, Name, Port, Section


class StorageSettings(Section):
    workspace: str = Field(default="~/.openviking/data", min_length=1)
    """The folder whose `bot` subfolder holds all of the agent's data."""


class ServerSettings(Section):
    host: str = "127.0.0.1"
    """The address that the OpenViking server listens on."""
    port: Port = 1933
    """The port that the OpenViking server listens on."""
    auth_mode: Name = ""
    """The server's mode, `dev`, `api_key` or `trusted`; if empty, it is `api_key` with a root key and `dev` without."""
    root_api_key: SecretStr = NO_SECRET
    """The server's root key, which the agent uses in `trusted` mode."""

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "*": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(
            self.host.strip("[]"), self.host.strip("[]")
        )
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def effective_auth_mode(self) -> str:
        return self.auth_mode or ("api_key" if self.root_api_key else "dev")


class OvServerSettings(Section):
    server_url: str = ""
    """The address of an OpenViking server, which is used instead of the root section `server`."""
    api_key: SecretStr = NO_SECRET
    """The agent's key for that server."""
    api_key_type: Annotated[Literal["user", "root"], AnyCase] = "user"
    """Whether `api_key` is a user's key, or the root key of a server in `trusted` mode."""
    account_id: str = "default"
    """The account that the agent acts in when the server is in `trusted` mode."""
    admin_user_id: str = "default"
    """The user that the agent acts as in `trusted` mode, and a sender who may always use slash commands."""
    memory_recall_events_limit: NonNegativeInt = 10
    """The most memories of events that a turn recalls."""
    memory_recall_entities_limit: NonNegativeInt = 10
    """The most memories of people and things that a turn recalls."""
    memory_recall_preferences_limit: NonNegativeInt = 3
    """The most memories of preferences that a turn recalls."""
    memory_recall_max_chars: NonNegativeInt = 4000
    """The most characters that a turn's recalled memories have together."""
    recall_timeout: PositiveFloat = 2
    """How many seconds a turn waits for recall before it goes on without."""
    exp_recall_limit: NonNegativeInt = 5
    """The most experiences of earlier tasks that are recalled at once."""
    exp_recall_max_chars: NonNegativeInt = 10_000
    """The most characters that recalled experiences have together."""
    case_recall_limit: NonNegativeInt = 0
    """Accepted but without effect, because a case would show one person's task to others."""
    recall_exp_first_round_only: bool = False
    """Whether a turn recalls only the sender's profile, and experience on a session's first turn."""
    exp_write_tools: list[str] = ["write_file", "edit_file"]
    """The tools whose first call in a turn makes the agent recall experience."""
