"""Reads the forms in which open models write a tool call as text."""

import json
import re
from dataclasses import dataclass
from typing import Any

OPENERS = (
    "<tool_call>",
    "<TOOLCALL>",
    "<|tool_call|>",
    "<function=",
    '<invoke name="',
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<｜tool▁call▁begin｜>",
    "<｜DSML｜invoke",
    "<|tool_call_begin|>",
    "<|start|>assistant to=",
    "<|channel|>commentary to=",
    "<|channel|>analysis to=",
)
CLOSERS = (
    "</tool_call>",
    "</TOOLCALL>",
    "</function>",
    "</invoke>",
    "<|eom_id|>",
    "<｜tool▁call▁end｜>",
    "</｜DSML｜invoke>",
    "<|tool_call_end|>",
    "<|call|>",
)

_NAME = r"(?P<name>[\w.-]{1,128})"
_CLOSER = re.compile("|".join(map(re.escape, CLOSERS)))
_AFTER_JSON = re.compile(rf"(?:\s*`{{1,3}}(?=\s*(?:<|\Z)))?(?:\s*(?:{_CLOSER.pattern}))*")
_NEXT_OBJECT = re.compile(r"\s*+[;,]?\s*+(?=\{)")
_NAME_FIELD = re.compile(rf'"name"\s*:\s*"{_NAME}"(?:\s*,\s*"(?:arguments|parameters)"\s*:)?')
_JSON = json.JSONDecoder(strict=False)  # Models put real line breaks into strings.

BARE_CALL = re.compile(
    rf'\[?\s*\{{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"{_NAME}"\s*,\s*"(?:arguments|parameters)"\s*:'
)
"""Llama 3 writes a call as its whole reply, with no tag."""

# Hermes, Qwen, SmolLM, Nemotron, Granite, Llama 3 and older Mistral models put the name inside the JSON.
_BEFORE_OBJECTS = re.compile(
    r"(?:<tool_call>|<TOOLCALL>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*+(?:```(?:json)?\s*+)?(?=[\[{])"
)
_BEFORE_ARGUMENTS = [
    re.compile(head + r"\s*")
    for head in (
        rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|(?=\{{))",  # Mistral
        rf"<function={_NAME}>(?=\s*\{{)",  # Llama 3.1
        rf"<｜tool▁call▁begin｜>function<｜tool▁sep｜>{_NAME}\s*```(?:json)?",  # DeepSeek V3 and R1
        rf"<｜tool▁call▁begin｜>{_NAME}<｜tool▁sep｜>",  # DeepSeek V3.1
        rf"<\|tool_call_begin\|>\s*(?:functions\.)?{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>",  # Kimi K2
        rf"<\|(?:start|channel)\|>\w+ to=(?:functions\.)?{_NAME}[^{{]{{0,80}}?<\|message\|>",  # gpt-oss
    )
]


@dataclass(frozen=True, slots=True)
class WrittenCall:
    name: str | None
    arguments: str
    """This is JSON text, or whatever the model wrote if that cannot be read."""


Found = tuple[list[WrittenCall], int]
"""A reader returns the calls, and the position at which their markup ends."""


class _TaggedForm:
    """A form with one element for each argument. Values are text, which the tool's schema gives a type later."""

    def __init__(self, head: str, key: str, value_end: str, end: str) -> None:
        self.head = re.compile(head)
        self._key = re.compile(r"\s*" + key)
        # A value may hold its own closing tag, so that tag counts only before another argument or the end.
        self._value_end = re.compile(rf"{value_end}(?=\s*(?:{key}|{end}))")
        self._end = re.compile(r"\s*" + end)

    def read(self, head: re.Match[str]) -> Found:
        text, position = head.string, head.end()
        arguments: dict[str, Any] = {}
        while key := self._key.match(text, position):
            if not (closing := self._value_end.search(text, key.end())):
                return [WrittenCall(head["name"], text[head.end() :])], len(text)
            arguments[key["key"]], position = text[key.end() : closing.start()], closing.end()
        if end := self._end.match(text, position):
            return [WrittenCall(head["name"], json.dumps(arguments))], end.end()
        return unreadable(text, head.end(), head["name"])


_KEY = r"(?P<key>[^<>\"\n]{1,128})"
_TAGGED_FORMS = (
    _TaggedForm(  # Qwen3-Coder and Qwen3.5
        rf"(?:<tool_call>\s*)?<function={_NAME}>",
        rf"<parameter={_KEY}>\n?",
        r"\n?</parameter>",
        r"</function>(?:\s*</tool_call>)?",
    ),
    _TaggedForm(  # GLM
        rf"<tool_call>\s*{_NAME}(?=\s*<(?:arg_key|/tool_call)>)",
        rf"<arg_key>{_KEY}</arg_key>\s*<arg_value>",
        "</arg_value>",
        "</tool_call>",
    ),
    _TaggedForm(  # MiniMax M2, and DeepSeek from V3.2 on
        rf'<(?:｜DSML｜)?invoke name="{_NAME}">',
        rf'<(?:｜DSML｜)?parameter name="{_KEY}"(?: string="\w+")?>',
        "</(?:｜DSML｜)?parameter>",
        "</(?:｜DSML｜)?invoke>",
    ),
)


def read_calls(text: str, start: int) -> Found | None:
    """Read the markup that begins at `start`. Returns None if it begins like no known form."""
    if head := _BEFORE_OBJECTS.match(text, start):
        return read_objects(text, head.end())
    for pattern in _BEFORE_ARGUMENTS:
        if head := pattern.match(text, start):
            try:
                arguments, end = _JSON.raw_decode(text, head.end())
            except (ValueError, RecursionError):
                return unreadable(text, head.end(), head["name"])
            return [WrittenCall(head["name"], _as_text(arguments))], _past_closers(text, end)
    for form in _TAGGED_FORMS:
        if head := form.head.match(text, start):
            return form.read(head)
    return None


def read_objects(text: str, start: int) -> Found:
    """Read JSON objects that each hold a name and arguments, in a list or one after another."""
    calls: list[WrittenCall] = []
    while True:
        try:
            value, end = _JSON.raw_decode(text, start)
            calls += map(_from_object, value if isinstance(value, list) else [value])
        except (ValueError, RecursionError):
            named = _NAME_FIELD.search(text, start, start + 200)
            broken, end = unreadable(text, named.end(), named["name"]) if named else unreadable(text, start)
            return calls + broken, end
        if not (following := _NEXT_OBJECT.match(text, end)):
            return calls, _past_closers(text, end)
        start = following.end()


def unreadable(text: str, start: int, name: str | None = None) -> Found:
    """Read a call that is broken or cut. It is never repaired, since half of a command or a file would do harm."""
    closer = _CLOSER.search(text, start)
    written = text[start : closer.start() if closer else len(text)].strip()
    # The mark keeps what was written from passing as whole JSON, or as no arguments.
    return [WrittenCall(name, f"{written}…")], _past_closers(text, closer.start()) if closer else len(text)


def _from_object(value: Any) -> WrittenCall:
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return WrittenCall(None, json.dumps(value))
    beside_name = {key: item for key, item in value.items() if key not in ("name", "type", "id")}
    return WrittenCall(value["name"], _as_text(value.get("arguments", value.get("parameters", beside_name))))


def _as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps({} if arguments is None else arguments)


def _past_closers(text: str, position: int) -> int:
    closers = _AFTER_JSON.match(text, position)
    return closers.end() if closers else position
