"""Makes a span's attributes, in the words of OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from ...core.telemetry import ModelWork, ToolWork, TurnWork, Work
from ...core.text import clip, storable
from .names import masked

TEXT_CHARS = 8000
MESSAGES_CHARS = 32_000
NAME_CHARS = 300
_ROLES = {"human": "user", "ai": "assistant"}
_LANGFUSE_TYPES = {"invoke_agent": "agent", "chat": "generation", "execute_tool": "tool"}
Attributes = dict[str, Any]


def span_name(work: Work) -> str:
    return " ".join(_operation(work))


def attributes(work: Work, for_langfuse: bool) -> Attributes:
    origin, (operation, subject) = work.run.origin, _operation(work)
    session = masked(str(origin.key))
    found: Attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": session,
        "session.id": session,
        "user.id": origin.payer,
        "vikingbot.turn.id": work.run.turn_id,
        "vikingbot.outcome": work.outcome,
        "langfuse.observation.type": _LANGFUSE_TYPES[operation] if for_langfuse else None,
    }
    match work:
        case TurnWork():
            found |= {"gen_ai.agent.name": subject, "vikingbot.cause": origin.cause}
        case ModelWork():
            found |= _of_model_call(work)
        case ToolWork():
            found |= {
                "gen_ai.tool.name": subject,
                "gen_ai.tool.type": "function",
                "gen_ai.tool.call.id": work.request["id"],
            }
    return {
        name: storable(clip(value, NAME_CHARS)) if isinstance(value, str) else value
        for name, value in found.items()
        if value is not None
    }


def content(work: Work, for_langfuse: bool) -> Attributes:
    """Returns the input and the output of the work, without images."""
    names, texts = ("gen_ai.input.messages", "gen_ai.output.messages"), ("", "")
    match work:
        case TurnWork() if for_langfuse:
            texts = _cut(work.text), _cut(work.ended.text)
        case TurnWork():
            texts = _messages([HumanMessage(work.text)]), _messages([AIMessage(work.ended.text)])
        case ModelWork():
            texts = _messages(work.messages), _messages([work.reply] if work.reply else [])
        case ToolWork():
            names = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
            texts = _cut(_json(work.request["args"])), _cut(work.result.text if work.result else "")
    if for_langfuse:
        names = "langfuse.observation.input", "langfuse.observation.output"
    return dict(zip(names, texts, strict=True))


def _operation(work: Work) -> tuple[str, str]:
    match work:
        case ModelWork():
            return "chat", _provider_and_model(work.model)[1]
        case ToolWork():
            return "execute_tool", work.name
        case _:
            return "invoke_agent", work.run.agent_name


def _provider_and_model(label: str) -> tuple[str, str]:
    provider, _, model = label.partition("/")
    return provider, model or provider


def _of_model_call(work: ModelWork) -> Attributes:
    provider, model = _provider_and_model(work.model)
    found: Attributes = {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
    found["vikingbot.purpose"] = work.purpose
    if work.reply and (reason := work.reply.response_metadata.get("finish_reason")):
        found["gen_ai.response.finish_reasons"] = [str(reason)]
    if charge := work.charge:
        found |= {
            "gen_ai.response.model": _provider_and_model(charge.model)[1],
            "gen_ai.usage.input_tokens": charge.usage.prompt_tokens,
            "gen_ai.usage.output_tokens": charge.usage.completion_tokens,
            "gen_ai.usage.cache_read.input_tokens": charge.usage.cache_read_input_tokens,
            "gen_ai.usage.cost": charge.cost,
        }
    return found


def _messages(messages: Sequence[BaseMessage]) -> str:
    """Returns the newest messages that fit, as a JSON list."""
    kept: list[str] = []
    room = MESSAGES_CHARS
    for message in reversed(messages):
        text = _json({"role": _ROLES.get(message.type, message.type), "parts": _parts(message)})
        if (room := room - len(text)) < 0:
            break
        kept.append(text)
    return f"[{','.join(reversed(kept))}]"


def _parts(message: BaseMessage) -> list[Attributes]:
    if isinstance(message, ToolMessage):
        return [{"type": "tool_call_response", "id": message.tool_call_id, "response": _cut(message.text)}]
    parts: list[Attributes] = [{"type": "text", "content": _cut(message.text)}] if message.text else []
    return parts + [
        {"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": _cut(_json(call["args"]))}
        for call in (message.tool_calls if isinstance(message, AIMessage) else ())
    ]


def _json(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False))


def _cut(text: str) -> str:
    return masked(clip(text, TEXT_CHARS))
