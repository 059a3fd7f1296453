"""Compares two configurations, and says which of the changes a running gateway can take."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce

from .agents import ModelSettings
from .root import Config
from .section import Section

# Whatever is not listed needs a restart, so a new setting is never reported as applied when it is not.
_RELOADED = (
    "vlm.*",
    "bot.agents.*",
    "bot.channels",
    "bot.providers",
    "bot.gateway.webhooks",
    "bot.gateway.max_waiting_messages",
    "bot.gateway.retention.*",
    "bot.tools.approval.*",
    "bot.tools.permissions",
    "bot.tools.mcp_servers",
    "bot.tools.web.*",
)
_EXCEPT = (
    "bot.agents.keep_checkpoints",
    "bot.agents.people",
    "bot.agents.subagent_max_concurrency",
    "bot.agents.session_context_enabled",
    "bot.agents.commit_*",
)
_ABSENT = object()


@dataclass(frozen=True, slots=True)
class Changes:
    config: Config
    """This is the new configuration, with the old value of each setting that needs a restart."""
    applied: list[str]
    need_restart: list[str]


def compare(old: Config, new: Config) -> Changes:
    merged, applied, need_restart = new.model_copy(deep=True), [], []
    for keys in _differences(old, new):
        setting, before = ".".join(keys), reduce(getattr, keys, old)
        if _is_listed(setting, _RELOADED) and not _is_listed(setting, _EXCEPT):
            applied += _entries(setting, before, reduce(getattr, keys, new))
        else:
            need_restart.append(setting)
            setattr(reduce(getattr, keys[:-1], merged), keys[-1], before)
    return Changes(merged, applied, need_restart)


def _differences(old: Section, new: Section, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name in type(old).model_fields:
        before, after = getattr(old, name), getattr(new, name)
        # A model is sent some of its settings only if they are stated, even with the default value.
        is_stated_anew = isinstance(old, ModelSettings) and name in ModelSettings.model_fields
        is_stated_anew &= (name in old.model_fields_set) != (name in new.model_fields_set)
        if isinstance(before, Section) and isinstance(after, Section):
            yield from _differences(before, after, (*keys, name))
        elif before != after or is_stated_anew:
            yield *keys, name


def _entries(setting: str, before: object, after: object) -> list[str]:
    """Names the changed entries of a map, such as one server of `mcp_servers`."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [setting]
    return [f"{setting}.{key}" for key in before | after if before.get(key, _ABSENT) != after.get(key, _ABSENT)]


def _is_listed(setting: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(setting, pattern) for pattern in patterns)
