"""The real runtime in two simulated processes on one SQLite file, with a model, tools and faults that we control.

Only the edges are replaced: the clock, threads, the model, what a tool does to the world, and the disk's reliability.
"""

import asyncio
import json
import os
import re
import sqlite3
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from unittest.mock import patch

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from vikinggraph.app.bootstrap import models
from vikinggraph.app.bootstrap.runtime import open_runtime
from vikinggraph.app.bootstrap.schedules import job_store
from vikinggraph.config.loading import config_from
from vikinggraph.core.errors import ModelAccessDenied, ModelRequestInvalid, StorageError
from vikinggraph.core.events import ContentDelta
from vikinggraph.core.session_key import SessionKey
from vikinggraph.sandboxes.host.direct import DirectSandbox
from vikinggraph.schedulers.cron import CronScheduler
from vikinggraph.storage.backends.sqlite.database import SqliteDatabase

EPOCH = 1_900_000_000
APPROVAL_SECONDS = 15
# A message's plan has one letter for each step of the model: see `Model._step`.
PLAN = re.compile(r"^(?:\[\w+\]: )?<(?P<name>[\w.-]+) (?P<steps>[a-z]*)>$", re.MULTILINE)
AUDIT = """
CREATE TABLE IF NOT EXISTS ended (id TEXT, needs_no_reply INTEGER, steers INTEGER, at_commit INTEGER);
CREATE TABLE IF NOT EXISTS replies (answers TEXT);
CREATE TEMP TRIGGER note_end AFTER DELETE ON inbox BEGIN
    INSERT INTO ended VALUES (
        old.message ->> 'id',
        old.stopped OR old.session <> old.chat
            OR EXISTS (SELECT 1 FROM approvals WHERE thread = old.session AND stopped AND old.attempts),
        old.steers,
        commit_number());
END;
CREATE TEMP TRIGGER note_reply AFTER INSERT ON outbox BEGIN INSERT INTO replies VALUES (new.message ->> 'answers'); END;
"""


class Process:
    """One owner of sessions. The gateway also keeps house and fires cron jobs; the other is like a terminal."""

    def __init__(self, world, is_gateway):
        self.world, self.is_gateway, self.is_dead = world, is_gateway, False
        self.runtime, self.stack = None, AsyncExitStack()

    def start(self, coroutine):
        task = self.world.loop.create_task(coroutine)
        self.world.loop.owners[task] = self
        return task

    async def boot(self):
        runtime = await self.stack.enter_async_context(open_runtime(self.world.config))
        connection = runtime.store.database.connection
        connection.create_function("commit_number", 0, lambda: self.world.commits)
        connection.executescript(AUDIT)
        self.jobs = job_store(self.world.config, runtime.store.transcripts.data_files)
        self.runtime = runtime
        if self.is_gateway:
            self.start(self._keep_house())
            self.start(CronScheduler(self.jobs, runtime.bus, clock=self.world.now_ms).run())

    def crash(self):
        """From here on nothing that it does reaches the database or the world, and its lock is free."""
        if not self.is_dead:
            self.is_dead = True
            self.world.counts["crashes"] += 1
            self.runtime.store.database.connection.close()
            self.runtime.store.inbox._presence.leave()

    async def _keep_house(self):
        while True:
            with suppress(StorageError):
                await self.runtime.bus.queue.recover()
                await self.runtime.bus.deny_expired()
            await asyncio.sleep(2)


class Model:
    """Follows the plan in the newest message, and refuses what a provider refuses."""

    name = "simulated"

    def __init__(self, world):
        self.world = world

    async def prepare(self):
        pass

    async def close(self):
        pass

    async def complete(self, request, emit):
        world = self.world
        world.violations += history_faults(request.messages)
        await asyncio.sleep(world.chance.choice((0.01, 0.01, 0.3, 2)))
        if any("POISON" in message.text for message in request.messages):
            world.counts["refusals"] += 1
            raise ModelRequestInvalid("The content filter refused it.")
        emit(ContentDelta("."))
        newest = max(index for index, each in enumerate(request.messages) if isinstance(each, HumanMessage))
        text = request.messages[newest].text
        if not request.tools or "Subagent [" in text or not (plan := PLAN.search(text)):
            return AIMessage("ok")
        world.begun.setdefault(plan["name"], world.loop.time())
        done = sum(isinstance(each, AIMessage) for each in request.messages[newest:])
        return self._step(plan["steps"][done : done + 1], f"{plan['name']}-{done}")

    def _step(self, letter, effect):
        if letter == "f":
            raise ModelAccessDenied("The key was refused.")
        calls = {
            "w": [("write_file", {"path": effect, "content": ""})],
            "l": [("write_file", {"path": f"{effect}/long", "content": ""})],
            "x": [("exec", {"command": f"{effect}/long"})],
            "y": [("exec", {"command": effect}), ("write_file", {"path": f"{effect}/also", "content": ""})],
            "s": [("spawn", {"task": f"<{effect}.sub wxw>"})],
            "t": [("spawn", {"task": f"<{effect}.sub wyw>", "wait": True})],
        }.get(letter, [])
        tool_calls = [{"id": f"call_{index}", "name": name, "args": args} for index, (name, args) in enumerate(calls)]
        return AIMessage("" if calls else "POISON" if letter == "p" else "ok", tool_calls=tool_calls)


def history_faults(messages):
    waiting = set()
    for message in messages:
        if isinstance(message, ToolMessage):
            if message.tool_call_id not in waiting:
                return ["A request held a result without its call."]
            waiting.remove(message.tool_call_id)
        elif waiting:
            break
        elif isinstance(message, AIMessage):
            waiting = {call["id"] for call in message.tool_calls}
    return ["A request held a call without its result."] if waiting else []


class World:
    def __init__(self, folder, loop, chance):
        self.loop, self.chance = loop, chance
        agents = {"provider": "openai", "model": "simulated", "api_key": "k", "memory_window": 8}
        approval = {"ask": ["exec"], "expire_seconds": APPROVAL_SECONDS}
        bot = {"agents": agents | {"subagent_max_concurrency": 100}, "tools": {"approval": approval}}
        self.config = config_from({"storage": {"workspace": str(folder)}, "bot": bot}, None)
        self.processes = []
        self.effects = []
        """The name and the time of each side effect."""
        self.begun = {}
        """When the model first saw each plan."""
        self.violations, self.counts, self.commits = [], Counter(), 0
        self.fault_at = lambda: None
        """Asked at every commit point. It may answer "error", "crash before" or "crash after"."""

    def now_ms(self):
        return int(time.time() * 1000)

    def patched(self):
        transaction, world = SqliteDatabase._transaction, self

        def faulty_transaction(database, work):
            process = next(
                (each for each in world.processes if each.runtime and each.runtime.store.database is database), None
            )
            fault = process and world.fault_at()
            world.commits += 1

            def work_then_fail(db):
                changes, result = db.total_changes, work(db)
                # LangGraph's saver has committed by now, and a transaction that changed nothing needs no disk.
                if fault in ("error", "crash before") and db.in_transaction and db.total_changes > changes:
                    world.counts["storage errors"] += fault == "error"
                    raise sqlite3.OperationalError("database or disk is full")
                return result

            if fault == "error" and world.chance.random() < 0.5:
                world.counts["storage errors"] += 1
                raise sqlite3.OperationalError("disk I/O error")
            try:
                return transaction(database, work_then_fail)
            finally:
                if fault in ("crash before", "crash after"):
                    process.crash()

        async def act(sandbox, name, *arguments, **options):
            process = world.loop.owner()
            if not process.is_dead:
                world.effects.append((name, world.loop.time()))
                if world.fault_at() == "crash after":
                    process.crash()
            await asyncio.sleep(8 if name.endswith("/long") else 0.05)
            return 0

        stack = ExitStack()
        for target, name, replacement in (
            (time, "time", lambda: EPOCH + self.loop.time()),
            (os, "fsync", lambda descriptor: None),
            (models, "build_model", lambda plan: Model(self)),
            (models, "prices_of", lambda credentials: {}),
            (SqliteDatabase, "_transaction", faulty_transaction),
            (DirectSandbox, "write", act),
            (DirectSandbox, "run", act),
        ):
            stack.enter_context(patch.object(target, name, replacement))
        return stack

    async def alive(self, index):
        """Returns the process with this number, started anew if it has crashed."""
        while len(self.processes) <= index or self.processes[index].is_dead:
            process = Process(self, is_gateway=min(index, len(self.processes)) == 0)
            if index < len(self.processes):
                self.bury(self.processes[index])
                self.processes[index] = process
            else:
                self.processes.append(process)
            await process.start(process.boot())
        return self.processes[index]

    def bury(self, process):
        for task, owner in [*self.loop.owners.items()]:
            if owner is process:
                task.cancel()

    def query(self, statement, *values):
        with closing(sqlite3.connect(self.config.paths.database)) as db, db:
            return db.execute(statement, values).fetchall()

    def transcript_lines(self, key: SessionKey):
        transcripts = self.processes[0].runtime.store.transcripts
        paths = [*transcripts.archived(key), *filter(None, [transcripts.existing(key)])]
        return [line for path in paths for line in map(json.loads, path.read_text().splitlines()) if "role" in line]
