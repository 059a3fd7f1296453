"""Cuts an agent's request down to the little that a small model can follow."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from ..core.text import clip, storable
from .embedded_reply import CALL_CLOSE, CALL_OPEN

MAX_SYSTEM_CHARS = 500
MAX_TOOLS = 5
MAX_DESCRIPTION_CHARS = 100
MAX_HISTORY_CHARS = 2_000
MAX_RESULT_CHARS = 2_000
MAX_ATTEMPTS = 3

IMAGE_NOTE = "(An image is attached. You cannot see images: say so.)"
ANSWER_NOW = "Now answer me in one or two plain sentences."
TRY_AGAIN = "If you can answer me without a tool, do so in plain words. Otherwise correct the call."
TIME_STAMP = re.compile(r"\A\[\d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]\s*")

Line = dict[str, str]
"""One message, as chat templates take it."""


@dataclass(frozen=True, slots=True)
class Prompt:
    lines: list[Line]
    may_call: bool
    """False once a step has worked: left to itself, the model repeats its call."""


def render_prompt(messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]]) -> Prompt:
    functions = [tool["function"] for tool in tools[:MAX_TOOLS]]
    *history, turn = _turns(messages)
    may_call = bool(functions) and _has_work_left(turn)
    current = _lines(turn)
    if turn and isinstance(turn[-1], ToolMessage):
        current[-1]["content"] += f"\n{TRY_AGAIN if may_call else ANSWER_NOW}"
    system = "\n\n".join(filter(None, [_identity(messages), _tool_guide(functions)]))
    opening = [_line("system", system)] if system else []
    return Prompt([*opening, *_recent(history), *current], may_call)


def _identity(messages: Sequence[BaseMessage]) -> str:
    text = next((message.text.strip() for message in messages if isinstance(message, SystemMessage)), "")
    return text if len(text) <= MAX_SYSTEM_CHARS else clip(text.partition("\n\n")[0], MAX_SYSTEM_CHARS)


def _tool_guide(functions: list[dict[str, Any]]) -> str:
    if not functions:
        return ""
    return "\n".join(
        [
            "You have these tools:",
            *map(_signature, functions),
            "",
            "When the user asks for something that a tool does, reply with only the call:",
            _markup([{"name": "tool_name", "arguments": {"parameter": "value"}}]),
            "For greetings, questions and small talk, use no tool and reply in plain words.",
            *_examples({function["name"] for function in functions}),
        ]
    )


def _signature(function: dict[str, Any]) -> str:
    required = ", ".join(function.get("parameters", {}).get("required", []))
    first_sentence = function.get("description", "").partition(". ")[0]
    return f"- {function['name']}({required}): {clip(first_sentence, MAX_DESCRIPTION_CHARS)}"


def _examples(offered: set[str]) -> list[str]:
    """The model learns more from seeing a call than from any instruction."""
    calls = [
        ("Show me the file plan.md", "read_file", {"path": "plan.md"}),
        (
            "Make a file pets.txt with four pets",
            "write_file",
            {"path": "pets.txt", "content": "1. Cat\n2. Dog\n3. Fish\n4. Bird"},
        ),
    ]
    shown = [
        f"User: {request}\nYou: {_markup([{'name': name, 'arguments': arguments}])}"
        for request, name, arguments in calls
        if name in offered
    ]
    chat = [
        "User: Good morning!\nYou: Good morning! How can I help?",
        "User: What is the largest planet?\nYou: Jupiter.",
    ]
    return ["", "Examples:", *shown, *chat]


def _turns(messages: Sequence[BaseMessage]) -> list[list[BaseMessage]]:
    turns: list[list[BaseMessage]] = [[]]
    for message in messages:
        if isinstance(message, HumanMessage):
            turns.append([])
        if not isinstance(message, SystemMessage):
            turns[-1].append(message)
    return turns


def _has_work_left(turn: list[BaseMessage]) -> bool:
    worked = any(isinstance(message, ToolMessage) and message.status == "success" for message in turn)
    return not worked and sum(isinstance(message, AIMessage) for message in turn) < MAX_ATTEMPTS


def _recent(history: list[list[BaseMessage]]) -> list[Line]:
    kept: list[Line] = []
    room = MAX_HISTORY_CHARS
    for turn in reversed(history):
        lines = _lines(turn)
        room -= sum(len(line["content"]) for line in lines)
        if room < 0:
            break
        kept = lines + kept
    return kept


def _lines(turn: list[BaseMessage]) -> list[Line]:
    return [_render(message) for message in turn]


def _render(message: BaseMessage) -> Line:
    if isinstance(message, AIMessage):
        calls = [{"name": call["name"], "arguments": call["args"]} for call in message.tool_calls]
        malformed = "".join(call["args"] or "" for call in message.invalid_tool_calls)
        return _line("assistant", message.text + (_markup(calls) if calls else "") + malformed)
    if isinstance(message, ToolMessage):
        outcome = "The tool failed" if message.status == "error" else "The tool returned"
        text = f"{outcome}:\n{clip(message.text, MAX_RESULT_CHARS)}\n"
    else:
        text = TIME_STAMP.sub("", message.text)
    has_image = any(block["type"] == "image" for block in message.content_blocks)
    return _line("user", f"{text}\n{IMAGE_NOTE}" if has_image else text)


def _markup(calls: list[dict[str, Any]]) -> str:
    return CALL_OPEN + json.dumps(calls, ensure_ascii=False) + CALL_CLOSE


def _line(role: str, text: str) -> Line:
    return {"role": role, "content": storable(text)}
