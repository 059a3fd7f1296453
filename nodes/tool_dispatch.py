"""Runs the calls of one step side by side, and gives each one result. A waiting `spawn` is left to `subagent`."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import cast

from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from ..core.context import Run
from ..core.errors import SandboxError, TurnStopped
from ..core.events import Posted, ToolCalled, ToolFinished
from ..core.history import Notes, current_turn, noted, notes
from ..core.messages import Outbound
from ..core.state import SessionState, SessionUpdate
from ..core.telemetry import ToolWork
from ..core.tool import Tool, ToolContext, ToolResult
from ..tools.long_results import shorten
from .context.repair import CANCELLED
from .guards.approval import denials
from .guards.snapshots import recording_changes

CALLS_AT_ONCE = 32
STEP_RESULT_CHARS = 32_000
MIN_RESULT_CHARS = 500


@dataclass(slots=True)
class _Call:
    request: ToolCall
    tool: Tool | None
    context: ToolContext
    result: ToolResult | None = None
    duration_ms: float = 0


async def tool_dispatch(state: SessionState, run: Run) -> SessionUpdate:
    turn = current_turn(state["messages"])
    step = cast(AIMessage, turn[-1])
    workspace, offered = await run.workspace(), run.tools.offered(run.origin)
    calls: list[_Call] = []
    for index, request in enumerate(step.tool_calls):
        call_id = f"{turn[0].id}:{len(turn)}:{index}"
        context = ToolContext(
            run.origin, workspace.sandbox, call_id, run.identity, turn_id=run.turn_id, offered=offered
        )
        context = replace(context, messages=state["messages"], has_summary=bool(state.get("summary")))
        calls.append(_Call(request, offered.get(request["name"]), context, _refusal(step, request)))
    waiting = [call for call in calls if call.result is None]
    asked = [call for call in waiting if run.tools.needs_approval(call.request["name"], run.origin)]
    denied = denials({call.context.call_id: call.request for call in asked})
    for call in calls:
        call.result = denied.get(call.context.call_id, call.result)
        if call.result is None and call.tool and call.tool.pauses:
            await _run_one(call, run)
    for call in calls:
        run.emit(ToolCalled(str(call.request["id"]), call.request["name"], call.request["args"]))
    due = [call for call in calls if call.result is None]
    with run.agent.workspaces.keeping_open(run.origin):
        written = [await _files(call, call.tool and call.tool.writes) for call in due]
        tools = [call.tool for call in due if call.tool]
        async with recording_changes(run, turn, offered, tools, set[str]().union(*written)):
            await _run_all(due, written, run)
    calls = [call for call in calls if call.result and not call.result.delegated]
    messages: list[ToolMessage] = []
    for call, result in zip(calls, await _within_total(calls), strict=True):
        run.emit(ToolFinished(str(call.request["id"]), call.request["name"], result.text, result.failed))
        messages.append(_message(call, result, workspace.is_personal))
    plans = [call.result.plan for call in calls if call.result and call.result.plan is not None]
    return {"messages": messages, "plan": plans[-1]} if plans else {"messages": messages}


def _refusal(step: AIMessage, request: ToolCall) -> ToolResult | None:
    raw = notes(step).get("malformed", {}).get(str(request["id"]))
    if raw is None:
        return None
    return ToolResult(f"Error: the call was not run. Its arguments must be one JSON object, not: {raw}", failed=True)


async def _run_all(calls: Sequence[_Call], written: list[set[str]], run: Run) -> None:
    if len(calls) == 1:
        return await _run_one(calls[0], run)
    slots = asyncio.Semaphore(CALLS_AT_ONCE)
    work: list[asyncio.Task[None]] = []
    latest: dict[str, asyncio.Task[None]] = {}

    async def after(earlier: set[asyncio.Task[None]], call: _Call) -> None:
        if earlier:
            await asyncio.wait(earlier)
        async with slots:
            await _run_one(call, run)

    for call, files in zip(calls, await _contested_files(calls, written), strict=True):
        work.append(asyncio.create_task(after({latest[file] for file in files if file in latest}, call)))
        latest.update(dict.fromkeys(files, work[-1]))
    # Every call ends before a failure of storage or an interrupt is passed on.
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if outcome is not None:
            raise outcome


async def _contested_files(calls: Sequence[_Call], written: list[set[str]]) -> list[set[str]]:
    """Lists for each call the files that it touches and that some call of the step writes."""
    if not (contested := set[str]().union(*written)):
        return written
    return [
        own | (await _files(call, call.tool and call.tool.reads) & contested)
        for call, own in zip(calls, written, strict=True)
    ]


async def _files(call: _Call, argument: str | None) -> set[str]:
    named, found = call.request["args"].get(argument) if argument else None, set[str]()
    for path in named if isinstance(named, list) else [named]:
        if isinstance(path, str):
            with suppress(SandboxError):  # The tool will refuse the path and say why.
                found.add(await call.context.sandbox.canonical(path))
    return found


async def _run_one(call: _Call, run: Run) -> None:
    context = call.context
    # A tool that is not known yet may turn up while the call waits for its server.
    claims = None if call.tool and call.tool.repeatable else run.services.claims
    if claims and (earlier := await claims.claim(run.thread, context.call_id)):
        call.result = earlier
        return
    began = time.perf_counter()
    try:
        with run.services.telemetry.watch(ToolWork(run, call.request, call.tool is not None)) as work:
            async with run.stop.scope():
                work.result = await run.tools.call(call.request["name"], call.request["args"], context)
        call.result = work.result
    except TurnStopped:
        text = await shorten(f"{CANCELLED}\n{context.output.text()}".strip(), context.sandbox)
        call.result = ToolResult(text, failed=True)
    call.duration_ms = round(1000 * (time.perf_counter() - began), 1)
    post = call.result.post
    if claims:
        pushed = Outbound(run.origin, post.text, post.attachments) if post and run.origin.key.is_on_a_platform else None
        await claims.settle(run.thread, context.call_id, call.result, pushed)
    if post:
        run.emit(Posted(post.text, post.attachments))


async def _within_total(calls: Sequence[_Call]) -> list[ToolResult]:
    results = [call.result for call in calls if call.result]
    if sum(len(result.text) for result in results) <= STEP_RESULT_CHARS:
        return results
    share = max(STEP_RESULT_CHARS // len(results), MIN_RESULT_CHARS)
    return [await _shortened(call, result, share) for call, result in zip(calls, results, strict=True)]


async def _shortened(call: _Call, result: ToolResult, limit: int) -> ToolResult:
    text = await shorten(result.text, call.context.sandbox, limit, save=not _is_private(call), source=result.source)
    return replace(result, text=text)


def _is_private(call: _Call) -> bool:
    return bool(call.tool and call.tool.private)


def _message(call: _Call, result: ToolResult, is_personal: bool) -> ToolMessage:
    facts: Notes = {"duration_ms": call.duration_ms}
    if is_personal or _is_private(call):
        facts["only_for"] = call.context.origin.peer
    if result.images:
        facts["attachments"] = [*map(asdict, result.images)]
    if result.source:
        facts["source"] = asdict(result.source)
    if result.post:
        facts["post"] = asdict(result.post)
    return ToolMessage(
        result.text,
        tool_call_id=call.request["id"],
        name=call.request["name"],
        status="error" if result.failed else "success",
        response_metadata=noted(**facts),
    )
