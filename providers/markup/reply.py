"""Takes reasoning and tool calls out of a reply's text, for servers that leave an open model's markup in it."""

import re
from functools import cached_property
from itertools import groupby

from langchain_core.messages import AIMessage, ToolMessage

from ...core.events import ContentDelta, Delta, ReasoningDelta
from ...core.text import storable
from ..endpoint import Complete, Emit, Request
from ..wire.tool_calls import ToolCalls
from .reader import Reader

_STARTS_IN_REASONING = "starts_in_reasoning"
"""Marks a reply whose chat template wrote the opening tag, so that the next one streams as reasoning at once."""
_ALL_BUT_LETTERS = re.compile(r"\\[nrt]|[\W\d_]")


async def without_markup(complete: Complete, request: Request, emit: Emit) -> AIMessage:
    """Call `complete`, and move the reasoning and the calls that it wrote as text to their own fields.

    While text is held back, `emit` gets empty deltas, which show that the model is not silent.
    """
    chat = _RequestFacts(request)
    ready: list[Delta] = []
    reader = Reader(ready.append, chat, chat.has_result_with, chat.starts_in_reasoning)

    def sort(delta: Delta) -> None:
        if isinstance(delta, ContentDelta) and not reader.take_plain_text(delta.text):
            reader.feed(delta.text)
            _pass_on(ready, emit)
        else:
            emit(delta)

    reply = await complete(request, sort)
    was_cut = reply.response_metadata.get("finish_reason") == "length"
    if chat.starts_in_reasoning and not reader.closed_unopened_reasoning and not was_cut:  # The text was no reasoning.
        reader = Reader(ready.append, chat, chat.has_result_with, starts_in_reasoning=False)
        reader.feed(reply.text)
    reader.finish()
    if ready:
        _pass_on(ready, emit)
    return _rewritten(reply, reader, request) if reader.found_markup else reply


def _pass_on(ready: list[Delta], emit: Emit) -> None:
    """Empty the list, with as few events as its order allows."""
    if len(ready) <= 1:
        return emit(ready.pop() if ready else ContentDelta(""))
    for is_answer, deltas in groupby(ready, lambda delta: isinstance(delta, ContentDelta)):
        emit((ContentDelta if is_answer else ReasoningDelta)("".join(delta.text for delta in deltas)))
    ready.clear()


class _RequestFacts:
    """Says how to read the reply to a request. `name in` it tells whether the model knows a tool of that name."""

    def __init__(self, request: Request) -> None:
        self._request = request
        latest = next((each for each in reversed(request.messages) if isinstance(each, AIMessage)), None)
        self.starts_in_reasoning = bool(latest and latest.additional_kwargs.get(_STARTS_IN_REASONING))

    def __contains__(self, name: object) -> bool:
        replies = (message for message in self._request.messages if isinstance(message, AIMessage))
        was_called = any(call["name"] == name for reply in replies for call in reply.tool_calls)
        return was_called or any(tool.get("function", tool).get("name") == name for tool in self._request.tools)

    def has_result_with(self, markup: str) -> bool:
        """Only letters are compared, so that line numbers, escapes and spacing do not hide a copy."""
        return _ALL_BUT_LETTERS.sub("", markup) in self._letters_of_results

    @cached_property
    def _letters_of_results(self) -> str:
        results = (message for message in self._request.messages if isinstance(message, ToolMessage))
        return " ".join(_ALL_BUT_LETTERS.sub("", result.text) for result in results)


def _rewritten(reply: AIMessage, reader: Reader, request: Request) -> AIMessage:
    attached = dict(reply.additional_kwargs)
    if reasoning := "".join(reader.reasoning).strip().removeprefix("<think>"):
        attached["reasoning_content"] = storable(f"{attached.get('reasoning_content', '')}\n{reasoning}".strip())
    if reader.closed_unopened_reasoning:
        attached[_STARTS_IN_REASONING] = True
    update = {"content": storable("".join(reader.answer).strip()), "additional_kwargs": attached}
    # A server that parsed the calls may leave their text in as well, and none may run twice.
    if request.tools and not reply.tool_calls and not reply.invalid_tool_calls:
        calls = ToolCalls()
        for call in reader.calls:
            calls.add(None, call.name and storable(call.name), storable(call.arguments))
        return reply.model_copy(update=update | {"tool_calls": calls.valid, "invalid_tool_calls": calls.invalid})
    return reply.model_copy(update=update)
