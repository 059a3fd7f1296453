"""Making any history one that a provider accepts."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage, ToolMessage

from ..core.history import calls_tools, is_answer

CANCELLED = "Error: cancelled. The turn ended before this call finished; it may have had some effect."


def paired(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Give every call exactly one result, straight after it. Stray results and empty answers are left out."""
    repaired: list[BaseMessage] = []
    waiting: list[str | None] = []

    def cancel_waiting() -> None:
        repaired.extend(ToolMessage(CANCELLED, tool_call_id=call_id, status="error") for call_id in waiting)
        waiting.clear()

    for message in messages:
        if isinstance(message, ToolMessage):
            if message.tool_call_id in waiting:
                waiting.remove(message.tool_call_id)
                repaired.append(message)
            continue
        cancel_waiting()
        if calls_tools(message):
            waiting.extend(call["id"] for call in message.tool_calls)
        elif is_answer(message) and not message.content:
            continue
        repaired.append(message)
    cancel_waiting()
    return repaired
