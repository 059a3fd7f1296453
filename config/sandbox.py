"""`bot.sandbox`: where files and commands live."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from .section import NO_SECRET, AnyCase, Section

SandboxBackend = Literal["direct", "srt", "docker", "opensandbox", "aiosandbox"]
SandboxMode = Literal["shared", "per-channel", "per-session", "per-user"]


class DirectSettings(Section):
    allow_exec: bool = True
    restrict_to_workspace: bool = False
    allow_network: bool = True


class NetworkSettings(Section):
    allowed_domains: list[str] = []
    denied_domains: list[str] = []
    allow_local_binding: bool = False


class FilesystemSettings(Section):
    deny_read: list[str] = []
    allow_write: list[str] = []
    deny_write: list[str] = []


class SrtSettings(Section):
    node_path: str = "node"
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    filesystem: FilesystemSettings = Field(default_factory=FilesystemSettings)


class DockerSettings(Section):
    image: str = "python:3.11-slim"
    network_mode: str = "none"
    memory: str = "1g"
    cpus: PositiveFloat = 1
    pids_limit: PositiveInt = 256
    idle_seconds: PositiveFloat = 600
    base_url: str = ""


class OpenSandboxRuntime(Section):
    timeout: PositiveInt = 300
    cpu: str = "500m"
    memory: str = "1Gi"


class OpenSandboxSettings(Section):
    server_url: str = "http://localhost:18792"
    api_key: SecretStr = NO_SECRET
    default_image: str = "opensandbox/code-interpreter:v1.0.1"
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    runtime: OpenSandboxRuntime = Field(default_factory=OpenSandboxRuntime)
    managed: bool = True
    startup_timeout: PositiveInt = 600
    use_server_proxy: bool = True
    pids_limit: PositiveInt = 256
    execd_image: str = "opensandbox/execd:v1.0.6"
    egress_image: str = "opensandbox/egress:v1.0.1"


class AioSandboxSettings(Section):
    base_url: str = "http://localhost:18794"


class BackendSettings(Section):
    direct: DirectSettings = Field(default_factory=DirectSettings)
    srt: SrtSettings = Field(default_factory=SrtSettings)
    docker: DockerSettings = Field(default_factory=DockerSettings)
    opensandbox: OpenSandboxSettings = Field(default_factory=OpenSandboxSettings)
    aiosandbox: AioSandboxSettings = Field(default_factory=AioSandboxSettings)


class SandboxSettings(Section):
    backend: Annotated[SandboxBackend, AnyCase] = "direct"
    mode: Annotated[SandboxMode, AnyCase] = "shared"
    restrict_workspaces: dict[str, str] = {}
    backends: BackendSettings = Field(default_factory=BackendSettings)

    @property
    def offers_commands(self) -> bool:
        return self.backend != "direct" or self.backends.direct.allow_exec

    @property
    def runs_unconfined_commands(self) -> bool:
        direct = self.backends.direct
        return self.backend == "direct" and direct.allow_exec and not direct.restrict_to_workspace
