"""OpenAI's bodies, as plain dictionaries."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from ....core.events import TurnEnded, Usage

MODEL = "vikingbot"


class ModelCard(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class ModelList(TypedDict):
    object: Literal["list"]
    data: list[ModelCard]


class CompletionUsage(TypedDict):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    prompt_tokens_details: dict[str, int]


class Pause(TypedDict, total=False):
    """A paused turn gives the code of the call that waits and, for a question, the suggested answers."""

    approval: str
    choices: list[str]


class AssistantMessage(Pause):
    role: Literal["assistant"]
    content: str
    refusal: None
    reasoning_content: NotRequired[str]


class CompletionChoice(TypedDict):
    index: int
    message: AssistantMessage
    logprobs: None
    finish_reason: Literal["stop"]


class Completion(TypedDict):
    """With `stream`, the answer is `chat.completion.chunk` objects as server-sent events."""

    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[CompletionChoice]
    usage: CompletionUsage


class OpenAIError(TypedDict):
    message: str
    type: str
    param: str | None
    code: str | None


class OpenAIFailure(TypedDict):
    error: OpenAIError


def pause_of(ended: TurnEnded) -> Pause:
    pause = Pause(approval=ended.approval) if ended.approval else Pause()
    if ended.choices is not None:
        pause["choices"] = [*ended.choices]
    return pause


def usage_of(usage: Usage) -> CompletionUsage:
    return CompletionUsage(
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        total_tokens=usage.total_tokens,
        prompt_tokens_details={"cached_tokens": usage.cache_read_input_tokens},
    )
