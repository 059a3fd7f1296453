"""What we share with the OpenViking server: root `server` and `storage`, and `bot.ov_server`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, SecretStr

from .section import NO_SECRET, AnyCase, Name, Port, Section


class StorageSettings(Section):
    workspace: str = Field(default="~/.openviking/data", min_length=1)


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 1933
    auth_mode: Name = ""
    root_api_key: SecretStr = NO_SECRET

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
    api_key: SecretStr = NO_SECRET
    api_key_type: Annotated[Literal["user", "root"], AnyCase] = "user"
    account_id: str = "default"
    admin_user_id: str = "default"
    memory_recall_events_limit: NonNegativeInt = 10
    memory_recall_entities_limit: NonNegativeInt = 10
    memory_recall_preferences_limit: NonNegativeInt = 3
    memory_recall_max_chars: NonNegativeInt = 4000
    recall_timeout: PositiveFloat = 2
    exp_recall_limit: NonNegativeInt = 5
    exp_recall_max_chars: NonNegativeInt = 10_000
    case_recall_limit: NonNegativeInt = 0
    recall_exp_first_round_only: bool = False
    exp_write_tools: list[str] = ["write_file", "edit_file"]
