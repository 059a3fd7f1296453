"""Builds the tool policy from the configuration."""

from ...config.channels import CHANNEL_TYPES
from ...config.root import Config
from ...core.tool import LOAD_TOOLS
from ...memory.facts.tool import memory_tool
from ...memory.history import SEARCH_HISTORY
from ...memory.servers import server_tool_names
from ...tools.builtin.table import BUILT_IN
from ...tools.mcp.names import prefixes
from ...tools.policy import Policy


def configured_policy(config: Config) -> Policy:
    return Policy(config.bot.tools.permissions, config.bot.tools.approval, config.bot.mode == "readonly", BUILT_IN)


def checked_policy(config: Config) -> Policy:
    """A rule that names no known tool or channel is refused."""
    bot, policy = config.bot, configured_policy(config)
    configured = (name for each in bot.channels for name in (each.type, each.channel_key))
    served = [each for server in bot.tools.mcp_servers for each in prefixes(server)]
    names = [LOAD_TOOLS, SEARCH_HISTORY, memory_tool.facts.name, *(tool.name for tool in BUILT_IN)]
    if policy.rules or policy.approval.ask:  # Most runs need not import those tools.
        names += server_tool_names()
    policy.check_names(names, served, {"cli", "graph", *CHANNEL_TYPES, *configured})
    return policy
