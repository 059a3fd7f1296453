"""Defines the slash commands in one table. They and their replies are not stored in the conversation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from langchain_core.messages import BaseMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from ..config.agents import DEFAULT_MODEL
from ..core.context import Run
from ..core.errors import MemoryUnavailable, ModelError
from ..core.requests import ChatMessage, Request, SlashCommand
from ..core.session_key import SessionKey
from ..core.state import SessionState
from ..nodes.compact import pass_to_memory
from ..nodes.context.sizes import request_bytes
from ..nodes.context.summary import as_text, summarise
from .approvals import answer_in
from .dependencies import TurnDependencies, graph_config

REFUSED = "You may not use this command here."


@dataclass(frozen=True, slots=True)
class Session:
    """Holds what a command that runs at once may use."""

    deps: TurnDependencies
    stop: Callable[[SessionKey], Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class Command:
    usage: str
    """It is the command's name, followed by a word in brackets if it takes an argument."""
    help: str
    at_once: Callable[[SlashCommand, Session], Awaitable[Request | str]] | None = None
    """Runs as soon as the command arrives, and gives the reply or a request to submit in its place."""
    queued: Callable[[SlashCommand, TurnDependencies, Run], Awaitable[str]] | None = None
    """Runs when the session's earlier messages have been answered."""
    only_on: str = ""
    """If set, only this type of channel has the command, and the help leaves it out."""


async def interpret(message: ChatMessage, session: Session) -> Request | str:
    """Returns the request to queue, which may be the message itself, or the reply to a command that has run."""
    name, *rest = message.text.split(maxsplit=1) if message.text.lstrip().startswith("/") else [""]
    known = COMMANDS.get(name.lower())
    if not known or (rest and " " not in known.usage) or known.only_on not in ("", message.origin.key.type):
        return message
    said = message.origin, message.text, (), message.id, message.deliver, message.sent_at
    command = SlashCommand(*said, name=name.lower(), argument="".join(rest).strip())
    return await known.at_once(command, session) if known.at_once else command


async def run_queued(command: SlashCommand, deps: TurnDependencies, run: Run) -> str:
    known = COMMANDS.get(command.name)
    return (
        await known.queued(command, deps, run)
        if known and known.queued and deps.rules.may_command(run.origin)
        else REFUSED
    )


def help_text() -> str:
    return "\n".join(f"{command.usage} - {command.help}" for command in COMMANDS.values() if not command.only_on)


async def _help(command: SlashCommand, session: Session) -> str:
    return f"Hello! Tell me what you need.\n\n{help_text()}" if command.name == "/start" else help_text()


async def _usage(command: SlashCommand, session: Session) -> str:
    return await session.deps.meter.statement(command.origin)


async def _stop(command: SlashCommand, session: Session) -> str:
    if command.deliver and await session.deps.store.inbox.has_seen(command):  # A chat platform may repeat a message.
        return ""
    return "Stopped." if await session.stop(command.origin.key) else "Nothing is running."


async def _answer_approval(command: SlashCommand, session: Session) -> Request | str:
    pending = await session.deps.store.approvals.of_session(command.origin.key)
    return answer_in(command, pending, session.deps.rules.may_answer)


async def _new(command: SlashCommand, deps: TurnDependencies, run: Run) -> str:
    await deps.store.sessions.start_new_conversation(run.origin.key)
    return "Started a new conversation. The old one is in the archive, and the workspace is unchanged."


async def _model(command: SlashCommand, deps: TurnDependencies, run: Run) -> str:
    name, known = command.argument.lower(), run.models.names()
    if name in known:
        await deps.store.sessions.choose_model(run.origin.key, name)
        return f"This conversation now uses {name} ({known[name]})."
    marks = {run.model if run.model in known else DEFAULT_MODEL: " (in use)"}
    listing = "\n".join(f"- {each}: {label}{marks.get(each, '')}" for each, label in known.items())
    return f"{'No model has that name. ' if name else ''}Switch with /model <name>:\n{listing}"


async def _remember(command: SlashCommand, deps: TurnDependencies, run: Run) -> str:
    state = await _state(deps, run)
    conversation = f"{state.get('summary', '')}\n{as_text(state['messages'])}".strip()
    if not conversation:
        return "Nothing was saved. The conversation is empty."
    try:
        async with run.stop.scope():
            return await run.agent.memory.remember(run, conversation)
    except MemoryUnavailable as error:
        return f"Nothing was saved. {error}"


async def _compact(command: SlashCommand, deps: TurnDependencies, run: Run) -> str:
    state = await _state(deps, run)
    if not (messages := state["messages"]):
        return "There is nothing to compact."
    async with run.stop.scope():
        try:
            digest, missed = await run.agent.memory.digest(run, of_everything=True), None
        except MemoryUnavailable as error:
            digest, missed = None, str(error)
        if digest and digest.through == messages[-1].id:
            summary = digest.text
        else:
            try:
                room = request_bytes(run.models.window(run, run.purpose))
                summary = await summarise(state.get("summary", ""), messages, room, run)
            except ModelError as error:
                return f"Nothing was compacted, because the summary failed: {error}"
            missed = await pass_to_memory(messages, summary, run) or missed
    update = {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES)], "summary": summary}
    await deps.graph.aupdate_state(graph_config(run.origin.key), update, as_node="compact")
    done = f"Replaced {len(messages)} messages with a summary. The transcript still has them all."
    return f"{done} Long-term memory was not updated: {missed}" if missed else done


async def _state(deps: TurnDependencies, run: Run) -> SessionState:
    values = (await deps.graph.aget_state(graph_config(run.origin.key))).values
    if "summary" in values:
        return SessionState(messages=values.get("messages", []), summary=values["summary"])
    earlier: list[BaseMessage] = await deps.store.transcripts.recent(run.origin.key, run.agent.limits.memory_window)
    return SessionState(messages=earlier, summary="")  # pyright: ignore[reportArgumentType]


_TABLE = (
    Command("/new", "start a new conversation", queued=_new),
    Command("/compact", "replace the conversation so far with a summary", queued=_compact),
    Command("/remember", "save what matters from this conversation to long-term memory", queued=_remember),
    Command("/stop", "stop the running turn", at_once=_stop),
    Command("/model [name]", "list the models, or switch this conversation to one", queued=_model),
    Command("/usage", "show the tokens that you have used", at_once=_usage),
    Command("/approve [code]", "let the waiting call run", at_once=_answer_approval),
    Command("/deny [reason]", "refuse the waiting call", at_once=_answer_approval),
    Command("/help", "show this list", at_once=_help),
    Command("/start", "greet a new chat", at_once=_help, only_on="telegram"),
)
COMMANDS = {command.usage.partition(" ")[0]: command for command in _TABLE}
