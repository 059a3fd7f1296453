"""The agent as one node of your own graph, with your model, your tool and your checkpointer.

OPENAI_API_KEY=... python examples/embed.py ./desk "Where is order 17? Note the answer in orders.txt."
"""

import asyncio
import sys

from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_litellm import ChatLiteLLM
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from vikinggraph.graph import build_graph


@tool
def order_status(order_id: int) -> str:
    """Look up where an order is."""
    return f"Order {order_id} left the warehouse today."


def sign_off(state: MessagesState) -> MessagesState:
    return {"messages": [AIMessage(f"{state['messages'][-1].text}\n-- The help desk")]}


async def main(workspace: str, question: str) -> None:
    agent = build_graph(ChatLiteLLM(model="openai/gpt-4o-mini"), tools=[order_status], workspace=workspace)
    desk = StateGraph(MessagesState)
    desk.add_node("agent", agent)
    desk.add_node("sign_off", sign_off)
    desk.add_edge(START, "agent")
    desk.add_edge("agent", "sign_off")
    graph = desk.compile(checkpointer=InMemorySaver())
    state = await graph.ainvoke({"messages": [HumanMessage(question)]}, {"configurable": {"thread_id": "customer-1"}})
    print(state["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
