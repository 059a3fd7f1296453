"""Finds and reads the skills of a workspace."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import BadInput
from ..core.text import clip, storable
from .documents import Documents, Problem, spellings
from .frontmatter import split_frontmatter

MAX_SKILLS = 2000
MAX_DESCRIPTION_CHARACTERS = 1024


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    path: str
    """The path is relative to the workspace."""
    description: str
    instructions: str | None = None
    """This holds the body of an always-on skill. The model reads any other skill from `path`."""
    programs: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    flaw: Problem | None = None
    """This says why the frontmatter was ignored, if it was."""


@dataclass(frozen=True, slots=True)
class SkillListing:
    offered: list[Skill]
    """The agent sees exactly these skills."""
    unavailable: dict[str, list[str]]
    """This gives, for each hidden skill, the programs and variables that it lacks."""
    problems: list[Problem]


class SkillFolder:
    def __init__(self, root: Path) -> None:
        self._folder = root / "skills"
        self._documents = {name: Documents(root, _parse) for name in spellings("SKILL.md")}

    def load(self) -> tuple[list[Skill], list[Problem]]:
        """Returns the skills in the order of their names. It does blocking I/O, so call it from a thread."""
        try:
            names = sorted(name for name in os.listdir(self._folder) if not name.startswith("."))  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return [], []
        except OSError as error:
            return [], [Problem("skills", f"cannot be read ({error.strerror})")]
        found: dict[str, Skill | Problem] = {}
        folders = [f"skills/{name}" for name in names[:MAX_SKILLS]]
        for file_name, documents in self._documents.items():
            found |= documents.load(f"{folder}/{file_name}" for folder in folders)
            folders = [folder for folder in folders if f"{folder}/{file_name}" not in found]
        skills = sorted((item for item in found.values() if isinstance(item, Skill)), key=lambda skill: skill.name)
        problems = [item for item in found.values() if isinstance(item, Problem)]
        problems += [skill.flaw for skill in skills if skill.flaw]
        if len(names) > MAX_SKILLS:
            problems.append(Problem("skills", f"only the first {MAX_SKILLS} entries are loaded"))
        return skills, problems


def _parse(path: str, text: str) -> Skill:
    name = path.split("/")[1]
    try:
        fields, body = split_frontmatter(text)
        fields = _mapping(fields, "the frontmatter")
        settings = _settings(fields.get("metadata"))
        requires = _mapping(settings.get("requires"), "requires")
        programs, variables = _names(requires, "bins"), _names(requires, "env")
    except BadInput as error:
        return Skill(name, path, name, flaw=Problem(path, f"{error}, so the skill is listed by its name alone"))
    description = fields.get("description")
    description = " ".join(description.split()) if isinstance(description, str) and not _is_null(description) else ""
    always = _is_true(fields.get("always")) or _is_true(settings.get("always"))
    description = storable(clip(description or name, MAX_DESCRIPTION_CHARACTERS))
    return Skill(name, path, description, body.strip() if always else None, programs, variables)


def _settings(metadata: Any) -> dict[str, Any]:
    if isinstance(metadata, str) and not _is_null(metadata):
        try:
            metadata = json.loads(metadata)
        except (ValueError, RecursionError) as error:
            raise BadInput("metadata is neither a mapping nor JSON") from error
    metadata = _mapping(metadata, "metadata")
    return _mapping(metadata.get("vikingbot", metadata), "metadata.vikingbot")


def _mapping(value: Any, key: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return {name.lower(): item for name, item in value.items()}
    if not _is_null(value):
        raise BadInput(f"{key} is not a mapping")
    return {}


def _names(requires: dict[str, Any], key: str) -> frozenset[str]:
    if _is_null(names := requires.get(key)):
        return frozenset()
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
        raise BadInput(f"requires.{key} is not a list of names")
    return frozenset(names)


def _is_null(value: Any) -> bool:
    return not value or value in ("null", "Null", "NULL", "~")


def _is_true(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() in ("true", "yes", "on"))
