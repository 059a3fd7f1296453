"""Asks a person, through a LangGraph interrupt, before a call runs."""

import json
from collections.abc import Collection, Mapping
from functools import partial
from typing import Annotated, Any

from langchain_core.messages import ToolCall
from langgraph.types import interrupt
from pydantic import AfterValidator, Field

from ...core.ports.policy import Review
from ...core.text import backticks_around
from ...core.tool import pause_code
from .decisions import EXPECTED, Decision, Question, read_answer


def decisions_on(calls: Mapping[str, tuple[ToolCall, Review]], offered: Collection[str]) -> dict[str, Decision]:
    """Asks until each call is decided, and returns the decisions under the calls' keys.

    The node runs again from its top after each answer, so this comes before any call of the step starts.
    """
    questions = {name: Question(pause_code(name), call, review) for name, (call, review) in calls.items()}
    decided: dict[str, Decision] = {}
    while waiting := [question for question in questions.values() if question.code not in decided]:
        # LangGraph keeps an answer only if it fits the schema, so one that is refused leaves the question open.
        reader = AfterValidator(partial(read_answer, waiting=waiting, offered=offered))
        schema: Any = Annotated[Any, reader, Field(description=EXPECTED)]
        # An answer that names its call holds for no other, even if a crash makes it arrive twice.
        decided = interrupt(_request(waiting), response_schema=schema) | decided
    return {name: decided[question.code] for name, question in questions.items()}


def _request(waiting: list[Question]) -> dict[str, Any]:
    """Our own fields describe the first call, and LangChain's describe them all."""
    code, call, _ = waiting[0]
    return {
        "code": code,
        "tool": call["name"],
        "arguments": call["args"],
        "text": _question(call),
        "action_requests": [*map(_action_request, waiting)],
        "review_configs": [*map(_review_config, waiting)],
    }


def _action_request(question: Question) -> dict[str, Any]:
    name, arguments, description = question.call["name"], question.call["args"], question.review.description
    if description is None:
        description = f"Tool execution requires approval\n\nTool: {name}\nArgs: {arguments}"
    return {"name": name, "args": arguments, "description": description}


def _review_config(question: Question) -> dict[str, Any]:
    config = {"action_name": question.call["name"], "allowed_decisions": [*question.review.allowed]}
    return config | {"args_schema": question.review.args_schema} if question.review.args_schema else config


def _question(call: ToolCall) -> str:
    arguments = json.dumps(call["args"], ensure_ascii=False, indent=1)
    # An invisible or direction-changing character could make the call look like another.
    shown = "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in arguments)
    fence = backticks_around(shown, 3)
    return (
        f"May I run `{call['name']}` with this?\n\n{fence}json\n{shown}\n{fence}\n\nAnswer /approve, or /deny [reason]."
    )
