"""Implements LangGraph's async saver by running one of its blocking savers on our database's threads."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.serde.types import ERROR

from .database import Connection
from .message_rows import RANGES, MessageRows, Scope, as_ranges

T = TypeVar("T")
Saver = BaseCheckpointSaver[str]

_ALONE_IN_ITS_STEP = "~__pregel_pull"
_ABOUT_A_PAUSE = WRITES_IDX_MAP.keys() - {ERROR}


class ThreadedSaver(Saver):
    """A subclass says where the blocking saver runs. Messages are kept apart, as `message_rows.py` describes."""

    @abstractmethod
    def _reading(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]: ...

    @abstractmethod
    def _writing(self, work: Callable[[Saver, Connection], T]) -> Awaitable[T]: ...

    @cached_property
    def _messages(self) -> MessageRows:
        return MessageRows(self.serde)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._reading(lambda saver, db: (saved := saver.get_tuple(config)) and self._whole(db, saved))

    async def alist(self, config: RunnableConfig | None, **selection: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in await self._reading(lambda saver, _: [*saver.list(config, **selection)]):
            yield await self._reading(lambda _, db, saved=saved: self._whole(db, saved))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if metadata.get("source") == "input":  # The inbox holds the input, and the next checkpoint follows at once.
            return config
        scope, rest = _scope_of(config), checkpoint.copy()
        rest["channel_values"] = {**checkpoint["channel_values"]}
        messages, message_rows = rest["channel_values"].pop("messages", []), self._messages

        def put(saver: Saver, db: Connection) -> tuple[RunnableConfig, list[int]]:
            rows = message_rows.write(db, scope, messages)
            return saver.put(config, rest, cast(Any, {**metadata, RANGES: as_ranges(rows)}), new_versions), rows

        saved, rows = await self._writing(put)
        message_rows.remember(scope, messages, rows)
        return saved

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if _is_worth_storing(writes, task_path):
            await self._writing(lambda saver, _: saver.put_writes(config, writes, task_id, task_path))

    def _whole(self, db: Connection, saved: CheckpointTuple) -> CheckpointTuple:
        if (ranges := cast(dict[str, Any], saved.metadata).pop(RANGES, None)) is not None:
            saved.checkpoint["channel_values"]["messages"] = self._messages.read(db, _scope_of(saved.config), ranges)
        return saved


def _scope_of(config: RunnableConfig) -> Scope:
    configurable = config.get("configurable", {})
    return str(configurable["thread_id"]), configurable.get("checkpoint_ns", "")


def _is_worth_storing(writes: Sequence[tuple[str, Any]], task_path: str) -> bool:
    """Skips a lone node's writes unless it paused. The next checkpoint has its result, and a failed one runs again."""
    return not task_path.startswith(_ALONE_IN_ITS_STEP) or any(channel in _ABOUT_A_PAUSE for channel, _ in writes)
