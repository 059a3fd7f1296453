from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from vikinggraph.providers import embedded_prompt as limits
from vikinggraph.providers.embedded_prompt import render_prompt

TOOLS = [
    {"function": {"name": f"tool_{n}", "description": "Acts. At length.", "parameters": {"required": ["path"]}}}
    for n in range(15)
]


def step(status, result="result"):
    call = {"name": "tool_0", "args": {"path": "é"}, "id": "1"}
    return [AIMessage("", tool_calls=[call]), ToolMessage(result, tool_call_id="1", status=status)]


def test_keeps_the_identity_the_first_tools_and_the_request():
    messages = [SystemMessage("You are Vik.\n\n" + "rule " * 600), HumanMessage("[2026-12-25 21:04 Fri +00:00]\nhi")]
    system, request = render_prompt(messages, TOOLS).lines
    assert system["content"].startswith("You are Vik.\n\nYou have these tools:\n- tool_0(path): Acts\n")
    assert "tool_4" in system["content"]
    assert not any(dropped in system["content"] for dropped in ("tool_5", "rule", "write_file"))
    assert request == {"role": "user", "content": "hi"}


def test_a_short_request_without_tools_passes_unchanged():
    prompt = render_prompt([SystemMessage("One.\n\nTwo."), HumanMessage("[x] hi")], [])
    assert [line["content"] for line in prompt.lines] == ["One.\n\nTwo.", "[x] hi"]
    assert not prompt.may_call


def test_a_step_that_worked_is_followed_by_words_until_the_next_request():
    turn = [HumanMessage("go"), *step("success", "x" * 9000)]
    prompt = render_prompt(turn, TOOLS)
    assert not prompt.may_call
    assert prompt.lines[-2]["content"] == '<tool_call>[{"name": "tool_0", "arguments": {"path": "é"}}]</tool_call>'
    assert prompt.lines[-1]["content"].endswith(limits.ANSWER_NOW)
    assert prompt.lines[-1]["content"].count("x") < limits.MAX_RESULT_CHARS
    assert render_prompt([*turn, AIMessage("Done."), HumanMessage("again")], TOOLS).may_call


def test_a_failed_step_is_tried_again_but_not_for_ever():
    assert render_prompt([HumanMessage("go"), *step("error")], TOOLS).may_call
    assert not render_prompt([HumanMessage("go"), *step("error") * limits.MAX_ATTEMPTS], TOOLS).may_call


def test_old_turns_are_dropped_whole():
    history = [message for n in range(9) for message in (HumanMessage(str(n)), AIMessage("a" * 900))]
    lines = render_prompt([*history, HumanMessage("now")], []).lines
    assert [line["content"][:3] for line in lines] == ["7", "aaa", "8", "aaa", "now"]


def test_an_image_becomes_a_note():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    (line,) = render_prompt([HumanMessage([{"type": "text", "text": "What is it?"}, image])], []).lines
    assert line["content"] == f"What is it?\n{limits.IMAGE_NOTE}"
