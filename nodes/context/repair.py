"""Turns any history into one that a provider accepts."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from ...core.history import calls_tools, is_answer, notes

CANCELLED = "Error: cancelled. The turn ended before this call finished; it may have had some effect."


def paired(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Gives every call exactly one result, straight after it. Stray results and empty answers are left out."""
    repaired: list[BaseMessage] = []
    waiting: list[str | None] = []
    held: list[BaseMessage] = []

    def cancel_waiting() -> None:
        repaired.extend(ToolMessage(CANCELLED, tool_call_id=call_id, status="error") for call_id in waiting)
        repaired.extend(held)
        waiting.clear()
        held.clear()

    for message in messages:
        if isinstance(message, ToolMessage):
            if message.tool_call_id in waiting:
                waiting.remove(message.tool_call_id)
                repaired.append(message)
            continue
        if waiting and notes(message).get("from_tool"):  # It must not part the step's results from their calls.
            held.append(_answerable(message))
            continue
        cancel_waiting()
        message = _answerable(message)
        if calls_tools(message):
            waiting.extend(call["id"] for call in message.tool_calls)
        elif is_answer(message) and not message.content:
            continue
        repaired.append(message)
    cancel_waiting()
    return repaired


def _answerable(message: BaseMessage) -> BaseMessage:
    """A history from another graph may hold calls that are unreadable, or have no id of their own."""
    if not isinstance(message, AIMessage):
        return message
    calls = {call["id"]: call for call in message.tool_calls if call["id"]}
    if len(calls) == len(message.tool_calls) and not message.invalid_tool_calls:
        return message
    return message.model_copy(update={"tool_calls": [*calls.values()], "invalid_tool_calls": []})
