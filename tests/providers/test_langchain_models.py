import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

from vikinggraph.core.errors import ModelRequestTooLong
from vikinggraph.core.events import ContentDelta, ReasoningDelta, ignore
from vikinggraph.providers.endpoint import Request
from vikinggraph.providers.langchain.endpoint import LangChainEndpoint

HELLO = [HumanMessage("Hello")]
TOOLS = [{"type": "function", "function": {"name": "a", "description": "", "parameters": {"type": "object"}}}]


def respond(model, messages, tools, emit):
    return LangChainEndpoint(model).complete(Request(messages, tools), emit)


@pytest.mark.parametrize(
    "fake",
    [
        lambda said: GenericFakeChatModel(messages=iter([said])),
        lambda said: FakeMessagesListChatModel(responses=[said]),
    ],
)
async def test_fake_models_can_call_tools(fake):
    said = AIMessage("", tool_calls=[{"name": "a", "args": {"n": 1}, "id": same} for same in ("1", "1", None)])
    reply = await respond(fake(said), HELLO, TOOLS, ignore)
    assert [call["args"] for call in reply.tool_calls] == [{"n": 1}] * 3
    assert len({call["id"] for call in reply.tool_calls if call["id"]}) == 3


async def test_a_streaming_model_gives_deltas_and_a_plain_message():
    deltas = []
    reply = await respond(FakeListChatModel(responses=["Hi"]), HELLO, TOOLS, deltas.append)
    assert (type(reply), reply.text, deltas) == (AIMessage, "Hi", [ContentDelta("H"), ContentDelta("i")])


async def test_thinking_blocks_are_kept_but_are_not_the_answer():
    blocks, deltas = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": "Hi"}], []
    reply = await respond(FakeMessagesListChatModel(responses=[AIMessage(blocks)]), HELLO, [], deltas.append)
    assert (reply.content, reply.text, deltas) == (blocks, "Hi", [ReasoningDelta("Hm."), ContentDelta("Hi")])


async def test_an_overflow_becomes_our_error():
    class Full(FakeMessagesListChatModel):
        def _generate(self, *args, **kwargs):
            raise ContextOverflowError("too much")

    with pytest.raises(ModelRequestTooLong, match="too much"):
        await respond(Full(responses=[]), HELLO, [], ignore)
