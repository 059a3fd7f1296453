import json

import pytest

from support.model_server import calls, says, script
from support.studio import langgraph_dev
from vikinggraph.app.assistant_settings import AssistantSettings
from vikinggraph.core.context import Run
from vikinggraph.core.errors import BadInput

SETTINGS = {
    "agents": {
        "models": {"fast": {"model": "gpt-4.1-nano"}},
        "named": {"coder": {"instructions": "You are the coder."}},
    },
    "tools": {"approval": {"ask": ["write_file"]}, "permissions": [{"deny": ["web_search"]}]},
}


def asking(*steps):
    return {"messages": [{"role": "user", "content": script(*steps)}]}


async def approves_edits_and_forks(client, bot):
    thread = (await client.threads.create())["thread_id"]
    steps = [calls("write_file", path=name, content="asked") for name in ("one", "two")]
    paused = await client.runs.wait(thread, "agent", input=asking(*steps, says("", words=3)))
    (request,) = paused["__interrupt__"][0]["value"]["action_requests"]
    assert (request["args"]["path"], (bot.workspace / "one").exists()) == ("one", False)

    await client.runs.wait(thread, "agent", command={"resume": {"decisions": [{"type": "approve"}]}})
    edited = {"name": "write_file", "args": {"path": "two", "content": "edited"}}
    edit = {"resume": {"decisions": [{"type": "edit", "edited_action": edited}]}}
    stream = client.runs.stream(thread, "agent", command=edit, stream_mode="messages-tuple")
    streamed = [part.data[0] async for part in stream if part.event == "messages"]
    # Tokens that reach us in one read are joined, so the number of chunks is not fixed.
    assert "".join(each["content"] for each in streamed if each["type"] == "AIMessageChunk") == "w0 w1 w2 "
    assert [(bot.workspace / name).read_text() for name in ("one", "two")] == ["asked", "edited"]

    history = await client.threads.get_history(thread, limit=100)
    start = [each for each in history if each["next"] == ["context_build"]][-1]
    question = start["values"]["messages"][0] | {"content": script(says("Forked."))}
    fork = await client.threads.update_state(thread, {"messages": [question]}, checkpoint=start["checkpoint"])
    forked = await client.runs.wait(thread, "agent", checkpoint=fork["checkpoint"])
    assert [message["content"] for message in forked["messages"]] == [question["content"], "Forked."]
    original = await client.threads.get_state(thread, checkpoint=history[0]["checkpoint"])
    assert original["values"]["messages"][-1]["content"] == "w0 w1 w2 "


async def follows_an_assistants_settings(client, bot):
    context = {"model": "fast", "instructions": "Answer in Welsh.", "tools": ["list_dir"]}
    assistant = (await client.assistants.create("agent", context=context))["assistant_id"]
    state = await client.runs.wait(None, assistant, input=asking(calls("exec", command="touch no"), says("Na.")))
    request = bot.model.bodies[-1]
    assert (request["model"], [tool["function"]["name"] for tool in request["tools"]]) == ("gpt-4.1-nano", ["list_dir"])
    assert "Answer in Welsh." in request["messages"][0]["content"]
    assert "'exec' is not available" in state["messages"][2]["content"]


@pytest.mark.parametrize("wider", [{"tools": ["web_search"]}, {"model": "openai:gpt-5"}])
async def test_an_assistant_cannot_have_what_ov_conf_withholds(bot, wider):
    await bot.start(**SETTINGS)
    with pytest.raises(BadInput, match=r"ov\.conf (has|offers) no"):
        AssistantSettings(**wider).applied_to(Run(bot.agent.spec, bot.agent.services, bot.origin()))


async def test_langgraph_dev_serves_the_official_client_with_no_blocking_call(bot):
    """One test does all of this, because the server is slow to start."""
    bot.configure(**SETTINGS)
    steps = [
        calls("read_file", path="skills/summarize/SKILL.md"),
        calls("exec", command="echo hi > a.txt"),
        says("Done."),
    ]
    async with langgraph_dev(bot.config_file) as client:
        thread = (await client.threads.create())["thread_id"]
        start = {"messages": [{"role": "user", "content": script(*steps)}]}
        parts = [
            part
            async for part in client.runs.stream(thread, "agent", input=start, stream_mode=["custom", "messages-tuple"])
        ]
        more = {"messages": [{"role": "user", "content": "more"}]}
        state = await client.runs.wait(thread, "agent", input=more, context={"agent": "coder"})
        (assistant,) = await client.assistants.search()
        drawing = await client.assistants.get_graph(assistant["assistant_id"])
        schemas = await client.assistants.get_schemas(assistant["assistant_id"])
        first_results = bot.tool_results()
        await follows_an_assistants_settings(client, bot)
        await approves_edits_and_forks(client, bot)

    assert [part.data for part in parts if part.event == "error"] == []
    assert [part.data for part in parts if part.event == "custom"][-1]["text"] == "Done."
    assert "Done." in [part.data[0]["content"] for part in parts if part.event == "messages"]
    assert [message["type"] for message in state["messages"]] == ["human", *["ai", "tool"] * 2, "ai", "human", "ai"]
    assert not any(result.startswith("Error") for result in first_results)
    openings = [body["messages"][0]["content"].startswith("You are the coder.") for body in bot.model.bodies]
    assert openings[:4] == [False, False, False, True]
    assert (bot.workspace / "a.txt").read_text() == "hi\n"
    assert {"context_build", "model_call", "tool_dispatch"} <= {node["id"] for node in drawing["nodes"]}
    assert list(schemas["input_schema"]["properties"]) == ["messages"]
    settings = schemas["context_schema"]["properties"]
    assert ({"model", "instructions", "tools"} <= settings.keys(), settings["model"]["enum"]) == (
        True,
        ["default", "fast"],
    )
    assert "sk-secret" not in json.dumps([schemas, assistant])
    (transcript,) = (bot.data / "sessions").glob(f"*{thread}*.jsonl")
    assert len(transcript.read_text().splitlines()) == 5
