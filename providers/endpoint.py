"""What answers a request. Endpoints wrap one another; `EndpointChatModel` shows one to LangChain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage

from ..core.events import Delta

Json = dict[str, Any]
Emit = Callable[[Delta], None]


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[BaseMessage]
    tools: Sequence[Json] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """More fields of the chat API, such as `stop` or `tool_choice`."""


class Endpoint(Protocol):
    @property
    def name(self) -> str:
        """What errors and traces call it."""
        ...

    async def prepare(self) -> None:
        """Do the slow work of a first call, which no deadline should count. Cheap when repeated."""
        ...

    async def complete(self, request: Request, emit: Emit) -> AIMessage:
        """Stream one reply and return all of it, or raise a `ModelError`."""
        ...

    async def close(self) -> None: ...
