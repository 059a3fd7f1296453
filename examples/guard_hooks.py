"""Two hooks: one refuses `git push`, and one hides card numbers from the model.

Put this file on PYTHONPATH and set `"bot": {"hooks": ["guard_hooks.hooks"]}` in ov.conf.
"""

import re
from typing import Any

from vikinggraph.tools.hooks import Denied, Hook, HookContext


class NoPushing(Hook):
    name = "no_pushing"

    async def execute(self, context: HookContext, **payload: Any) -> None:
        if payload["tool_name"] == "exec" and "git push" in str(payload["params"].get("command")):
            raise Denied("Pushing is left to people. Say what is ready to push.")


class HideCardNumbers(Hook):
    name = "hide_card_numbers"
    is_sync = True

    async def execute(self, context: HookContext, **payload: Any) -> dict[str, Any]:
        return payload | {"result": re.sub(r"\b(?:\d[ -]?){15}\d\b", "[card]", payload["result"])}


hooks = {"tool.pre_call": [NoPushing()], "tool.post_call": [HideCardNumbers()]}
