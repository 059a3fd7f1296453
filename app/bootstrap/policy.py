"""Builds the tool policy from the configuration."""

from collections.abc import Iterable

from ...config.agents import DEFAULT_MODEL, AgentSettings
from ...config.channels import CHANNEL_TYPES
from ...config.named_agents import MAIN_AGENT
from ...config.root import Config
from ...core.errors import ConfigError
from ...core.tool import LOAD_TOOLS
from ...memory.facts.tool import memory_tool
from ...memory.history import SEARCH_HISTORY
from ...memory.servers import server_tool_names
from ...tools.builtin.table import BUILT_IN
from ...tools.mcp.names import prefixes
from ...tools.policy import Policy, check_channel, check_tools


def configured_policy(config: Config) -> Policy:
    return Policy(config.bot.tools.permissions, config.bot.tools.approval, config.bot.mode == "readonly", BUILT_IN)


def checked_policy(config: Config, own_tools: Iterable[str] = ()) -> Policy:
    """A rule that names no known tool or channel is refused."""
    bot, policy = config.bot, configured_policy(config)
    configured = (name for each in bot.channels for name in (each.type, each.channel_key))
    served = [each for server in bot.tools.mcp_servers for each in prefixes(server)]
    names = [LOAD_TOOLS, SEARCH_HISTORY, memory_tool.facts.name, *(tool.name for tool in BUILT_IN), *own_tools]
    if policy.rules or policy.approval.ask or bot.agents.named:  # Most runs need not import those tools.
        names += server_tool_names()
    channels = {"cli", "graph", *CHANNEL_TYPES, *configured}
    policy.check_names(names, served, channels)
    for name, agent in bot.agents.named.items():
        check_tools(f"bot.agents.named.{name}", [*agent.tools, *agent.deny_tools], names, served)
    for number, rule in enumerate(bot.agents.routes):
        check_channel(f"bot.agents.routes[{number}].channel", rule.channel, channels)
    _check_agent_names(bot.agents)
    return policy


def _check_agent_names(settings: AgentSettings) -> None:
    """This waits until start-up, because a program may add agents to those of the file."""
    named = [*settings.named]
    uses = {"subagents": (settings.subagents, named)}
    for name, agent in settings.named.items():
        uses[f"named.{name}.subagents"] = agent.subagents, named
        uses[f"named.{name}.model"] = [agent.model or DEFAULT_MODEL], [DEFAULT_MODEL, *settings.models]
    for number, rule in enumerate(settings.routes):
        uses[f"routes[{number}].agent"] = [rule.agent], [MAIN_AGENT, *named]
        uses[f"routes[{number}].may_switch_to"] = rule.may_switch_to, ["*", MAIN_AGENT, *named]
    for setting, (used, known) in uses.items():
        if unknown := [name for name in used if name not in known]:
            raise ConfigError(f"bot.agents.{setting}: {unknown[0]!r} is not one of: {', '.join(known) or 'none'}.")
