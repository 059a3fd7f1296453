"""Slash commands. They and their replies are not stored, and each reply says what really happened."""

from collections.abc import Callable

from langchain_core.messages import BaseMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from ..config.agents import DEFAULT_MODEL
from ..core.context import Run
from ..core.errors import MemoryUnavailable, ModelError
from ..core.messages import Inbound, Origin
from ..core.state import SessionState
from ..graph.wiring import Graph
from ..nodes.compact import pass_to_memory
from ..nodes.context.sizes import request_bytes
from ..nodes.context.summary import as_text, summarise
from ..storage.store import Store
from .turn import graph_config

HELP = """\
/new - start a new conversation
/compact - replace the conversation so far with a summary
/remember - save what matters from this conversation to long-term memory
/stop - stop the running turn
/model [name] - list the models, or switch this conversation to one
/usage - show the tokens that you have used
/approve - let the waiting call run
/deny [reason] - refuse the waiting call
/help - show this list"""
REFUSED = "You may not use this command here."
AT_ONCE = frozenset({"/stop", "/usage", "/help", "/start"})
"""These never wait for the session's turn to end."""
_QUEUED = frozenset({"/new", "/compact", "/remember", "/model"})


def command_in(message: Inbound) -> str | None:
    word = message.text.strip().lower() if len(message.text) < 100 else ""
    if (
        message.aside
        or not message.need_reply
        or message.origin.cause != "user"
        or (word == "/start" and message.origin.key.type != "telegram")
    ):
        return None
    return word if word in AT_ONCE or word in _QUEUED or word.startswith("/model ") else None


class Commands:
    def __init__(self, graph: Graph, store: Store, allows: Callable[[Origin], bool]) -> None:
        self._graph, self._store, self._allows = graph, store, allows

    async def run(self, command: str, run: Run) -> str:
        if not self._allows(run.origin):
            return REFUSED
        match command:
            case "/new":
                await self._store.sessions.start_afresh(run.origin.key)
                return "Started a new conversation. The old one is in the archive, and the workspace is unchanged."
            case "/compact":
                return await self._compact(run)
            case "/remember":
                return await self._remember(run)
            case _:
                return await self._model(command.removeprefix("/model").strip(), run)

    async def _model(self, name: str, run: Run) -> str:
        known = run.services.models.names()
        if name in known:
            await self._store.sessions.choose_model(run.origin.key, name)
            return f"This conversation now uses {name} ({known[name]})."
        marks = {run.model if run.model in known else DEFAULT_MODEL: " (in use)"}
        listing = "\n".join(f"- {each}: {label}{marks.get(each, '')}" for each, label in known.items())
        return f"{'No model has that name. ' if name else ''}Switch with /model <name>:\n{listing}"

    async def _remember(self, run: Run) -> str:
        state = await self._state(run)
        conversation = f"{state.get('summary', '')}\n{as_text(state['messages'])}".strip()
        if not conversation:
            return "Nothing was saved. The conversation is empty."
        try:
            async with run.stop.scope():
                return await run.services.memory.remember(run, conversation)
        except MemoryUnavailable as error:
            return f"Nothing was saved. {error}"

    async def _compact(self, run: Run) -> str:
        state = await self._state(run)
        if not (messages := state["messages"]):
            return "There is nothing to compact."
        async with run.stop.scope():
            try:
                digest, missed = await run.services.memory.digest(run, of_everything=True), None
            except MemoryUnavailable as error:
                digest, missed = None, str(error)
            if digest and digest.through == messages[-1].id:
                summary = digest.text
            else:
                try:
                    room = request_bytes(run.services.models.window(run, run.purpose))
                    summary = await summarise(state.get("summary", ""), messages, room, run)
                except ModelError as error:
                    return f"Nothing was compacted, because the summary failed: {error}"
                missed = await pass_to_memory(messages, summary, run) or missed
        update = {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES)], "summary": summary}
        await self._graph.aupdate_state(graph_config(run.origin.key), update, as_node="compact")
        done = f"Replaced {len(messages)} messages with a summary. The transcript still has them all."
        return f"{done} Long-term memory was not updated: {missed}" if missed else done

    async def _state(self, run: Run) -> SessionState:
        values = (await self._graph.aget_state(graph_config(run.origin.key))).values
        if "summary" in values:
            return SessionState(messages=values.get("messages", []), summary=values["summary"])
        earlier: list[BaseMessage] = await self._store.transcripts.recent(
            run.origin.key, run.services.limits.memory_window
        )
        return SessionState(messages=earlier, summary="")  # pyright: ignore[reportArgumentType]
