"""Where things are kept inside the data folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DataPaths:
    root: Path
    workspace_folder: str = "workspace"

    @property
    def sessions(self) -> Path:
        return self.root / "sessions"

    @property
    def session_generations(self) -> Path:
        return self.sessions / ".openapi-session-generations"

    @property
    def migration_note(self) -> Path:
        return self.root / "migration.txt"

    @property
    def workspaces(self) -> Path:
        return self.root / self.workspace_folder

    @property
    def media(self) -> Path:
        return self.root / "workspace" / "media"

    @property
    def images(self) -> Path:
        return self.root / "images"

    @property
    def cron_jobs(self) -> Path:
        return self.root / "cron" / "jobs.json"

    @property
    def cli_history(self) -> Path:
        return self.root / "history" / "cli_history"

    @property
    def log(self) -> Path:
        return self.root / "log"

    @property
    def database(self) -> Path:
        return self.root / "vikinggraph.sqlite3"

    @property
    def run(self) -> Path:
        return self.root / "run"
