"""Calls any chat model, ours by the short way."""

from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables.config import var_child_runnable_config

from ...core.events import Delta
from ..endpoint import Request
from .chat_model import EndpointChatModel
from .langchain_model import LangChainEndpoint


async def respond(
    model: BaseChatModel,
    messages: list[BaseMessage],
    tools: list[dict[str, Any]],
    emit: Callable[[Delta], None],
    hidden: bool = False,
) -> AIMessage:
    """Stream one reply into `emit` and return all of it. `tools` are schemas in OpenAI's format.

    Every call has an id that is unique in the reply; one whose arguments are no JSON object is in
    `invalid_tool_calls`. Read the answer from `.text`, which leaves reasoning blocks out.
    A `hidden` reply stays out of LangGraph's stream of messages.
    """
    request = Request(messages, tools)
    if isinstance(model, EndpointChatModel) and not _is_observed(model):
        return await model.endpoint.complete(request, emit)
    return await LangChainEndpoint(model, type(model).__name__, {"tags": ["nostream"]} if hidden else None).complete(
        request, emit
    )


def _is_observed(model: BaseChatModel) -> bool:
    """Whether a LangChain handler, such as a tracer or Studio's token stream, wants to see this call."""
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    return bool(model.callbacks or getattr(callbacks, "handlers", callbacks))
