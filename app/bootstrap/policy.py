"""The permissions of the configuration."""

from ...config.channels import CHANNEL_TYPES
from ...config.root import Config
from ...tools.mcp.names import prefixes
from ...tools.names import BUILT_IN_TOOLS
from ...tools.policy import Policy


def configured_policy(config: Config) -> Policy:
    return Policy(config.bot.tools.permissions, config.bot.tools.approval, config.bot.mode == "readonly")


def checked_policy(config: Config) -> Policy:
    """A rule that names no known tool or channel is refused."""
    bot, policy = config.bot, configured_policy(config)
    configured = (name for each in bot.channels for name in (each.type, each.channel_key))
    served = [each for server in bot.tools.mcp_servers for each in prefixes(server)]
    policy.check_names(BUILT_IN_TOOLS, served, {"cli", "graph", *CHANNEL_TYPES, *configured})
    return policy
