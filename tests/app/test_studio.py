from support.model_server import calls, says, script
from support.studio import langgraph_dev


async def test_langgraph_dev_completes_turns_with_tools_and_no_blocking_call(bot):
    bot.configure(agents={"named": {"coder": {"instructions": "You are the coder."}}})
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

    assert [part.data for part in parts if part.event == "error"] == []
    assert [part.data for part in parts if part.event == "custom"][-1]["text"] == "Done."
    assert "Done." in [part.data[0]["content"] for part in parts if part.event == "messages"]
    assert [message["type"] for message in state["messages"]] == ["human", *["ai", "tool"] * 2, "ai", "human", "ai"]
    assert not any(result.startswith("Error") for result in bot.tool_results())
    openings = [body["messages"][0]["content"].startswith("You are the coder.") for body in bot.model.bodies]
    assert openings == [False, False, False, True]
    assert (bot.workspace / "a.txt").read_text() == "hi\n"
    assert {"context_build", "model_call", "tool_dispatch"} <= {node["id"] for node in drawing["nodes"]}
    assert list(schemas["input_schema"]["properties"]) == ["messages"]
    (transcript,) = (bot.data / "sessions").glob("*.jsonl")
    assert len(transcript.read_text().splitlines()) == 5
