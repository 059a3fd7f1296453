"""The settings of named agents, and of who talks to which: `bot.agents.named` and `bot.agents.routes`."""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, PositiveInt

from .budget import BudgetSettings
from .section import Ids, Name, Section

MAIN_AGENT = "default"
MAX_NAMED_AGENTS = 100
_RESERVED = (MAIN_AGENT, "vikingbot", "subagent")


def _plain(name: str) -> str:
    """A name becomes part of a folder's name, a command and a URL."""
    if not re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", name) or len(name) > 40:
        raise ValueError("a name has at most 40 letters and digits, with single hyphens or underscores between them")
    return name


def _unreserved(name: str) -> str:
    if name in _RESERVED:
        raise ValueError(f"the name '{name}' is taken: give that agent another")
    return name


PlainName = Annotated[Name, AfterValidator(_plain)]
AgentName = Annotated[PlainName, AfterValidator(_unreserved)]


class NamedAgentSettings(Section):
    model_config = ConfigDict(extra="forbid")  # A misspelt key must not give an agent every tool.

    description: str = ""
    """What the agent is for, which `/agent` shows to people and `spawn` to models."""
    instructions: str = ""
    """The text that opens the agent's system prompt, instead of the standard one."""
    model: Name = ""
    """The entry of `models` that makes all of this agent's calls; unset, models are chosen as for the main agent."""
    tools: list[str] = ["*"]
    """The agent's tools, by name or shell pattern, of which a sender gets those that their permissions allow."""
    deny_tools: list[str] = []
    """The tools that the agent lacks, even if `tools` has them."""
    workspace: PlainName | None = None
    """The name of the agent's workspace, which is the agent's own name if unset; `default` is the main agent's."""
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    """Caps on this agent's own tokens, which apply beside `bot.agents.budget`."""
    max_tool_iterations: PositiveInt | None = None
    """The most rounds of tool calls in one turn, if not as many as the main agent has."""
    subagents: list[Name] = []
    """The named agents to which this one's `spawn` may delegate."""


class RouteRule(Section):
    model_config = ConfigDict(extra="forbid")

    channel: str = "*"
    """The channel that this rule applies to: a type, one account as `<type>__<channel id>`, or `*` for all."""
    chats: Ids = ["*"]
    """The ids of the chats that this rule applies to."""
    senders: Ids = ["*"]
    """The senders that this rule applies to, written as in `allow_from`."""
    agent: Name = MAIN_AGENT
    """The agent that answers them, where `default` is the main one."""
    may_switch_to: list[Name] = []
    """The other agents that they may choose, or `*` for all."""
