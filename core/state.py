"""What the graph keeps for a session."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NotRequired

from langchain_core.messages import AnyMessage, BaseMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import add_messages
from typing_extensions import TypedDict


@dataclass(frozen=True, slots=True)
class TurnPrompt:
    """What one turn derives for its model calls. It reaches no checkpoint, so a resumed turn derives it again."""

    system: str
    recall: str
    room: int
    """How many bytes the summary and the history may fill."""
    profile: str = ""
    """What memory knows of the sender. It closes the system prompt."""
    crowded: bool = False
    rejections: int = 0
    """How often the provider has called this turn's request too long."""
    searches: int = 0
    """How often this turn has searched the history for what the provider refuses."""
    notices: tuple[str, ...] = ()
    """What those searches found, to be told with the answer."""
    summary_failed: bool = False
    advised: bool = False
    """Whether memory was consulted before this turn's first write."""


class Conversation(TypedDict):
    """The graph's input and output."""

    messages: Annotated[list[AnyMessage], add_messages]


class SessionState(Conversation):
    summary: NotRequired[str]
    """Covers the turns that have left `messages`. Absent until the transcript has been consulted."""
    prompt: NotRequired[Annotated[TurnPrompt, UntrackedValue]]


class SessionUpdate(TypedDict, total=False):
    messages: Sequence[BaseMessage]
    summary: str
    prompt: TurnPrompt
