"""Runs the hooks of `bot.hooks` under VikingBot's contract. `Hook`, `HookContext` and `Denied` are public."""

import asyncio
import importlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from ..core.errors import ConfigError, VikingError
from ..core.messages import Origin
from ..core.session_key import SessionKey
from ..core.tool import MemoryIdentity

log = logging.getLogger(__name__)
EVENTS = ("tool.pre_call", "tool.post_call", "message.compact")
BUILT_IN = "vikingbot.hooks.builtins.openviking_hooks.hooks"
HOOK_SECONDS = 60
Payload = dict[str, Any]


@dataclass
class HookContext:
    event_type: str
    session_id: str | None = None
    workspace_id: str | None = None
    session_key: SessionKey | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    timestamp: datetime = field(default_factory=datetime.now)
    config: Any = field(default=None, repr=False)
    openviking_connection: dict[str, Any] | None = field(default=None, repr=False)
    sender_id: str | None = None
    origin: Origin | None = None
    failed: bool = False


class Hook:
    """A hook may subclass this, but any object with these members works."""

    name = "hook"
    is_sync = False
    """If false, the hook only observes. If true, it runs in order, and the payload that it returns is passed on."""

    async def execute(self, context: HookContext, **payload: Any) -> Any:
        raise NotImplementedError


class Denied(VikingError):
    """A `tool.pre_call` hook raises this to refuse the call. The model is given the text."""


class HookFailed(VikingError):
    """A hook that guards or transforms has failed, so the turn cannot go on."""


def load_hooks(paths: Iterable[str]) -> dict[str, list[Hook]]:
    """Imports modules, so call it from a thread. A hook may be a guard, so one that does not load stops start-up."""
    hooks: dict[str, list[Hook]] = {}
    for path in paths:
        for event, listed in (_import_table(path) if path != BUILT_IN else {}).items():
            if event not in EVENTS:
                raise ConfigError(f"The hook {path} names the event {event!r}. The events are {', '.join(EVENTS)}.")
            if not isinstance(listed, Sequence) or not all(map(_is_hook, listed)):
                raise ConfigError(f"The hook {path} must give {event} a list of instances with an `execute` method.")
            hooks.setdefault(event, []).extend(listed)
    return hooks


def _import_table(path: str) -> Mapping[str, Any]:
    module, _, attribute = path.rpartition(".")
    try:
        table = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # The operator's module can raise anything.
        raise ConfigError(f"The hook {path} cannot be imported: {type(error).__name__}: {error}") from error
    if not isinstance(table, Mapping):
        raise ConfigError(f"The hook {path} must be a dict from event name to a list of hooks.")
    return table


def _is_hook(candidate: object) -> bool:
    return not isinstance(candidate, type) and callable(getattr(candidate, "execute", None))


@dataclass(frozen=True, slots=True)
class Hooks:
    by_event: dict[str, list[Hook]] = field(default_factory=dict)
    workspace_id: Callable[[Origin], str | None] = lambda origin: None
    config: Any = None

    def add_first(self, event: str, hook: Hook) -> None:
        self.by_event.setdefault(event, []).insert(0, hook)

    async def fire(
        self,
        event: str,
        origin: Origin,
        identity: MemoryIdentity | None,
        payload: Payload,
        failed: bool = False,
    ) -> Payload:
        """Observers run first, together; then transformers, in order. Raises `Denied` or `HookFailed`."""
        if not (hooks := self.by_event.get(event)):
            return payload
        context = HookContext(
            event,
            session_id=None if event.startswith("tool.") else str(origin.key),
            workspace_id=self.workspace_id(origin),
            session_key=origin.key,
            config=self.config,
            openviking_connection=asdict(identity) if identity else None,
            sender_id=origin.sender_id,
            origin=origin,
            failed=failed,
        )
        await asyncio.gather(*(_execute(hook, context, payload) for hook in hooks if not _transforms(hook)))
        for hook in filter(_transforms, hooks):
            if isinstance(returned := await _execute(hook, context, payload), Mapping):
                payload = payload | dict(returned)
        return payload


def _transforms(hook: Hook) -> bool:
    return bool(getattr(hook, "is_sync", False))


async def _execute(hook: Hook, context: HookContext, payload: Payload) -> Any:
    guards = context.event_type == "tool.pre_call"
    try:
        async with asyncio.timeout(HOOK_SECONDS):
            return await hook.execute(context, **payload)
    except Exception as error:
        if guards and isinstance(error, Denied):
            raise
        name = getattr(hook, "name", type(hook).__name__)
        log.exception("The hook %s failed on %s", name, context.event_type)
        # A broken guard must not let the call through.
        if guards or _transforms(hook):
            raise HookFailed(f"The hook {name} failed with {type(error).__name__}; see the log.") from error
