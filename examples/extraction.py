"""Reads an invoice from the workspace, and returns its facts as a checked Python object.

OPENAI_API_KEY=... python examples/extraction.py ./inbox invoice.txt
"""

import sys
from datetime import date

from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from pydantic import BaseModel, Field

from vikinggraph.graph import build_graph


class Invoice(BaseModel):
    """The facts of one invoice."""

    supplier: str
    due: date
    total: float = Field(gt=0, description="The amount to pay, with tax")


def extract(model: BaseChatModel, workspace: str, file: str) -> Invoice:
    # If the model's output is no valid Invoice, it is told why and tries again.
    agent = build_graph(model, workspace=workspace, response_format=ToolStrategy(Invoice))
    state = agent.invoke({"messages": [HumanMessage(f"Read {file} and extract the invoice.")]})
    if (invoice := state.get("structured_response")) is None:
        raise SystemExit(f"No invoice was found. The model said: {state['messages'][-1].text}")
    return invoice


if __name__ == "__main__":
    from langchain_litellm import ChatLiteLLM

    print(extract(ChatLiteLLM(model="openai/gpt-4o-mini"), *sys.argv[1:]).model_dump_json(indent=2))
