"""The record of how this folder was made. It runs only in a checkout of commit 40ac7ce: see README.md."""

import asyncio
import base64
import itertools
import json
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from support.bot import until
from support.command import Command
from support.gateway import gateway
from support.model_server import calls, model_server, says
from support.postgres import postgres_server, programs
from support.scripted_model import text_of
from support.telegram_platform import GROUP, open_platform

HERE, HOME = Path(__file__).parent, Path("/tmp/vikinggraph-fixture")
WORKSPACE = HOME / "data/bot/workspace/shared"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
YEAR = 365 * 86400


def held(name):
    """A command that leaves its mark and then lasts as long as the gateway."""
    return ["exec", {"command": f"echo {name} >> {name}.log; while kill -0 $PPID; do sleep 0.1; done"}]


def signed(tool, arguments, name):
    details = [{"type": "reasoning.encrypted", "data": f"{name}-encrypted", "index": 0}]
    signature = {"extra_content": {"google": {"thought_signature": f"{name}-signature"}}}
    return {
        "think": f"Thinking about the {name}.",
        "deltas": [{"reasoning_details": details}],
        "call": [[tool, arguments, signature]],
    }


def remind(**arguments):
    return ["cron", {"action": "add", **arguments}]


STEPS = {
    "Write the cargo list.": [
        calls("write_file", path="cargo.txt", content="salt, wool, smørrebrød\n"),
        {"call": [["read_file", {"path": "cargo.txt"}], ["read_file", {"path": "missing.txt"}], ["list_dir", "{bad"]]},
        says("The list is written.", cached=100),
    ],
    "What is this?": [says("A dot.")],
    "Plan the route.": [signed("list_dir", {"path": "."}, "route"), says("Go west.", think="West is shorter.")],
    "The password is herring.": [says("Noted.")],
    "The ship is called Ormen.": [says("A good name.")],
    "Fail, please.": [{"fail": [400, 1000]}],
    "Burn the map.": [calls("edit_file", path="cargo.txt", old_text="salt", new_text="ash")],
    "Set my reminders.": [
        {
            "call": [
                remind(name="oven", message="Check the oven.", at=(datetime.now() + timedelta(hours=1)).isoformat()),
                remind(name="leap", message="It is leap day.", cron_expr="0 9 29 2 *", timezone="Europe/Oslo"),
            ]
        },
        says("Both are set."),
    ],
    "Is anyone there?": [says("This reply was refused for good.")],
    "Swap the wool for silk.": [
        signed("edit_file", {"path": "cargo.txt", "old_text": "wool", "new_text": "silk"}, "swap")
    ],
    "Pay the crew.": [
        calls("exec", command="echo cook >> cook.log"),
        {"call": [["exec", {"command": "echo mate >> mate.log; echo the mate is paid"}], held("rowers")]},
    ],
    "Raise the anchor.": [{"call": [held("anchor")]}],
    "Delegate the oars.": [calls("spawn", task="Count the oars.", wait=True)],
    "Count the oars.": [{"call": [held("oars")]}],
    "Delegate the sails.": [calls("spawn", task="Count the sails.", label="sails"), says("It is under way.")],
    "Count the sails.": [{"call": [held("sails")]}],
    "Send me the cargo list.": [calls("message", content="The list.", files=["cargo.txt"]), says("That is all of it.")],
}


def step_for(body):
    if not body.get("tools"):
        return says("They named the ship Ormen.")
    roles = [message["role"] for message in body["messages"]]
    last = max(at for at, role in enumerate(roles) if role == "user")
    steps = next((steps for text, steps in STEPS.items() if text in text_of(body["messages"][last])), [says("ok")])
    return steps[roles[last:].count("assistant")]


def configured(model, telegram, database_url, expire_seconds):
    return Command(
        HOME,
        model.url,
        agents={
            "model": "house-model",
            "price": {"input": 1, "output": 2},
            "models": {"small": {"model": "small-model"}},
        },
        channels=[telegram.settings | {"allow_from": ["11"], "group_policy": "mention"}],
        gateway={"database_url": database_url},
        heartbeat={"enabled": False},
        tools={"approval": {"ask": ["edit_file"], "expire_seconds": expire_seconds}},
    )


async def printed(command, *arguments):
    done = await command.run(*arguments)
    assert done.code == 0, done
    return done.stdout


async def first_run(command):
    """OpenViking is linked but down, so a backlog builds up. Approvals last their usual hour."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = json.loads(command.config.read_text()) | {"server": {"port": closed.getsockname()[1]}}
        command.config.write_text(json.dumps(settings))
        command.environment["VIKINGBOT_WITH_OPENVIKING_SERVER"] = "1"  # such a link is used without being checked
        async with gateway(command) as running:
            await running.chat("I like herring.", "backlog")
            assert "approval" in (await running.chat("Burn the map.", "expired"))[1]
            running.process.terminate()
            await running.process.wait()


async def finished_work(command, running, telegram):
    async def hear(text, **options):
        before = len(telegram.texts)
        await telegram.say(text, **options)
        await until(lambda: len(telegram.texts) > before)
        await asyncio.sleep(1)

    _, answer = await running.chat("Write the cargo list.", "tools", user_id="ann")
    feedback = {"session_id": "tools", "response_id": answer["response_id"], "feedback_type": "thumb_up"}
    assert (await running.request("POST", "/bot/v1/feedback", **feedback))[0] == 200
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}", "detail": "low"}}
    await running.chat("What is this?", "image", images=[image])
    _, answer = await running.chat("Plan the route.", "reasoning")
    feedback = {"session_id": "reasoning", "response_id": answer["response_id"], "feedback_type": "rating"}
    assert (await running.request("POST", "/bot/v1/feedback", **feedback, feedback_score=-1))[0] == 200
    for session, messages in {
        "archived": ["The password is herring.", "/new", "A fresh start."],
        "compacted": ["The ship is called Ormen.", "/compact", "We sail at dawn."],
        "chosen": ["/model small", "Hello, small one."],
        "failed": ["Fail, please."],
        "reused": ["Forget this."],
    }.items():
        for message in messages:
            await running.chat(message, session)
    await running.request("DELETE", "/bot/v1/sessions/reused")
    body, key = {"message": "A second life.", "session_id": "reused"}, {"Idempotency-Key": "once"}
    async with running.http.post(f"{running.url}/bot/v1/chat", json=body, headers=key) as response:
        assert response.status == 200

    await hear("What is this?", files={"dot.png": base64.b64decode(PNG)})
    await hear("Set my reminders.")
    await hear("Let me in.", sender="bob")
    (pending,) = (await running.request("GET", "/bot/v1/overview"))[1]["pairings"]
    await printed(command, "pair", "approve", pending["code"])
    await until(lambda: "You are in" in telegram.texts[-1])
    await hear("Let me in too.", sender="mallory")
    telegram._chats.remove(GROUP["id"])
    await telegram.say("Is anyone there?", thread=7)

    async def failed():
        return (await running.request("GET", "/bot/v1/overview"))[1]["failed_deliveries"]

    await until(failed)
    telegram._chats.add(GROUP["id"])
    await hear("Swap the wool for silk.", sender="bob")

    await printed(command, "chat", "-m", "Hello from the terminal.")
    await printed(command, "heartbeat", "on", "cli__default__default")
    await printed(command, "cron", "add", "-n", "tar", "-m", "Tar the hull.", "--every", str(YEAR))
    (job,) = [job for job in (await running.request("GET", "/bot/v1/overview"))[1]["jobs"] if job["name"] == "tar"]
    await printed(command, "cron", "run", job["id"])
    await printed(command, "cron", "enable", job["id"], "--disable")


async def unfinished_work(running, telegram):
    await telegram.say("Pay the crew.", thread=7)
    await running.chat("Delegate the sails.", "background")
    cut = [
        running.chat_unawaited("Delegate the oars.", "waiting"),
        running.chat_unawaited("Raise the anchor.", "steered"),
    ]
    for name in ("mate", "rowers", "oars", "sails", "anchor"):
        await until((WORKSPACE / f"{name}.log").exists)
    await running.request("POST", "/bot/v1/sessions/steered/steer", message="Then head north.")
    await telegram.say("When do we eat?", sender="bob", thread=8)
    telegram.refusing_sends = True
    await telegram.say("Send me the cargo list.")
    await asyncio.sleep(3)
    return cut


async def reports(command, running):
    """What the release itself says about the data."""
    names = ("tools", "image", "reasoning", "archived", "compacted", "chosen", "failed", "reused", "backlog")
    _, overview = await running.request("GET", "/bot/v1/overview")
    return {
        "sessions": {name: (await running.request("GET", f"/bot/v1/sessions/{name}"))[1] for name in names},
        "overview": {name: overview[name] for name in ("jobs", "pairings", "failed_deliveries")},
        "session_list": json.loads(await printed(command, "sessions", "list", "--json")),
        "usage": json.loads(await printed(command, "usage", "--by", "day", "--json")),
    }


async def make(target, database_url=""):
    shutil.rmtree(target, ignore_errors=True)
    HOME.mkdir()
    async with model_server() as model, open_platform(HOME) as telegram:
        model.override, telegram._ids = step_for, itertools.count(9000)  # a later stand-in's ids must not collide
        await first_run(configured(model, telegram, database_url, 3600))
        command = configured(model, telegram, database_url, 100 * YEAR)
        async with gateway(command) as running:
            await finished_work(command, running, telegram)
            cut = await unfinished_work(running, telegram)
            reported = await reports(command, running)
            await running.kill()
            await asyncio.gather(*cut)
    shutil.copytree(HOME / "data", target / "data", ignore=shutil.ignore_patterns("log"))
    (target / "reported.json").write_text(json.dumps(reported, indent=1, ensure_ascii=False) + "\n")
    shutil.rmtree(HOME)


def main():
    assert subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).startswith("40ac7ce")
    asyncio.run(make(HERE / "sqlite"))
    with closing(sqlite3.connect(HERE / "sqlite/data/bot/vikinggraph.sqlite3")) as database:
        database.execute("VACUUM")
    with postgres_server() as postgres:
        url = postgres.new_database()
        asyncio.run(make(HERE / "postgres", url))
        dump = subprocess.check_output([programs() / "pg_dump", "--no-owner", "--no-privileges", "--inserts", url])
    lines = [line for line in dump.splitlines(keepends=True) if not line.startswith((b"\\restrict", b"\\unrestrict"))]
    (HERE / "postgres/dump.sql").write_bytes(b"".join(lines))


if __name__ == "__main__":
    main()
