"""Asks a person, through a LangGraph interrupt, before a call runs."""

import json
from collections.abc import Mapping

from langchain_core.messages import ToolCall
from langgraph.types import interrupt

from ...core.text import backticks_around
from ...core.tool import ToolResult, pause_code


def denials(calls: Mapping[str, ToolCall]) -> dict[str, ToolResult]:
    """Asks about each call, and returns the results of those that were denied, under the same keys.

    The node runs again from its top after each answer, so this comes before any call of the step starts.
    """
    answers: dict[str, tuple[bool, str]] = {}
    codes = {name: pause_code(name) for name in calls}
    for name, call in calls.items():
        # An answer that names its call holds for no other, even if a crash makes it arrive twice.
        while codes[name] not in answers:
            question = {"code": codes[name], "tool": call["name"], "arguments": call["args"], "text": _question(call)}
            code, approved, reason = _read(interrupt(question))
            answers.setdefault(code or codes[name], (approved, reason))
    return {
        name: ToolResult(f"Error: the call was denied and did not run. {answers[code][1]}".strip(), failed=True)
        for name, code in codes.items()
        if not answers[code][0]
    }


def _read(answer: object) -> tuple[str | None, bool, str]:
    """The bus answers with a dict. In Studio a person types one, or `true`, "approve", or a reason to deny."""
    if isinstance(answer, dict):
        return answer.get("code"), answer.get("approved") is True, str(answer.get("reason") or "")
    approved = str(answer).strip().lower() in ("true", "yes", "approve", "/approve")
    return None, approved, answer if isinstance(answer, str) else ""


def _question(call: ToolCall) -> str:
    arguments = json.dumps(call["args"], ensure_ascii=False, indent=1)
    # An invisible or direction-changing character could make the call look like another.
    shown = "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in arguments)
    fence = backticks_around(shown, 3)
    return (
        f"May I run `{call['name']}` with this?\n\n{fence}json\n{shown}\n{fence}\n\nAnswer /approve, or /deny [reason]."
    )
