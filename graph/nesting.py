"""Keeps a parent graph's messages whole, while the model still sees only a summary and the recent ones.

A subgraph forgets its own state when it returns, so the summary travels to the next turn as a note on the answer.
"""

from collections.abc import Sequence
from typing import cast

from langchain_core.messages import BaseMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig

from ..core.context import Run
from ..core.history import is_answer, notes, with_notes
from ..core.state import SessionState, SessionUpdate
from .wiring import Node


def is_nested(config: RunnableConfig) -> bool:
    """A node's namespace has one part for each graph around it."""
    return "|" in config.get("configurable", {}).get("checkpoint_ns", "")


async def on_recent_messages(node: Node, state: SessionState, run: Run) -> SessionUpdate:
    """Runs the node without the summarised messages, and marks those that it removes as summarised instead."""
    messages = state["messages"]
    summary, through = carried = _carried_summary(messages)
    if "summarised_through" in state:
        summary, through = state.get("summary", ""), state["summarised_through"]
    start = next((index + 1 for index, message in enumerate(messages[:-1]) if message.id == through), 0)
    update = await node(cast(SessionState, state | {"messages": messages[start:], "summary": summary}), run)

    changes = update.get("messages", ())
    removed = {message.id for message in changes if isinstance(message, RemoveMessage)}
    kept = [message for message in changes if not isinstance(message, RemoveMessage)]
    if "summary" in update:
        summary = update["summary"]
        through = next((str(message.id) for message in reversed(messages) if message.id in removed), through)
        update["summarised_through"] = through
    if kept and is_answer(kept[-1]) and (summary, through) != carried:
        kept[-1] = with_notes(kept[-1], summary=summary, summarised_through=through)
    if changes:
        update["messages"] = kept
    return update


def _carried_summary(messages: Sequence[BaseMessage]) -> tuple[str, str]:
    facts = next((facts for facts in map(notes, reversed(messages)) if "summary" in facts), {})
    return facts.get("summary", ""), facts.get("summarised_through", "")
