"""The tools that reach beyond the workspace: the web, the chat and an image model."""

from collections.abc import Callable

from ...config.model_plan import ModelPlan
from ...config.root import Config
from ...core.tool import Tool
from ...providers.media.images import ImageModel, image_credential
from ...tools.builtin.images import generate_image_tool
from ...tools.builtin.message import message_tool
from ...tools.builtin.web.fetch import web_fetch_tool
from ...tools.builtin.web.fetcher import Fetcher
from ...tools.builtin.web.search import web_search_tool


def external_tools(config: Config, plan: ModelPlan, allows_host: Callable[[str], bool]) -> list[Tool]:
    """Does no I/O: connections and heavy imports wait for the first call."""
    web = config.bot.tools.web
    fetcher = Fetcher(web.fetch.allow_private, allows_host, trust_proxy=web.fetch.trust_proxy)
    tools = [web_search_tool(web.search), web_fetch_tool(fetcher), message_tool(config.paths.media)]
    if credential := image_credential(config.bot.agents, plan):
        tools.append(generate_image_tool(ImageModel(credential), fetcher, config.paths.images))
    return tools
