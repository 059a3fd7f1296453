"""Builds a request's parameters, which hold only what the user set or the profile requires."""

from collections.abc import Collection, Iterator

from ...config.model_plan import Credential, ModelPlan
from ..endpoint import Json
from ..profiles.profile import Profile

THINKING_FIELDS = frozenset({"reasoning_effort", "thinking", "reasoning"})


def chat_parameters(credential: Credential, plan: ModelPlan, profile: Profile) -> Json:
    """Return the parameters under their names in the chat API, before `extra_request_body` is applied."""
    parameters: Json = {
        "stream_options": {"include_usage": True},
        profile.max_tokens_field: credential.max_tokens,
        "temperature": plan.temperature,
        "reasoning_effort": credential.reasoning_effort or profile.reasoning_effort or None,
        **profile.body,
    }
    if plan.thinking_is_stated or not profile.thinking_is_optional:
        parameters |= profile.thinking_on if plan.thinking else profile.thinking_off
    return parameters


def allowed(parameters: Json, credential: Credential, profile: Profile, has_tools: bool) -> Json:
    """Applies `extra_request_body`, then leaves out what the model refuses. A null removes a field."""
    extra = credential.extra_request_body
    if has_tools and profile.api == "chat" and profile.effort_with_chat_tools:
        parameters = parameters | {"reasoning_effort": profile.effort_with_chat_tools}
    if any((parameters | extra).get(name) for name in THINKING_FIELDS):
        parameters = without(parameters, profile.refuses_while_thinking)
    return without(parameters | extra, profile.refuses)


def without(fields: Json, names: Collection[str], path: str = "") -> Json:
    """Drop the named fields and the top-level nulls. A name such as `reasoning.summary` means a nested field."""
    return {
        key: without(value, names, f"{key}.") if isinstance(value, dict) and not path else value
        for key, value in fields.items()
        if path + key not in names and (path or value is not None)
    }


def names_in(fields: Json) -> Iterator[str]:
    """Yield every name that `without` could remove, the inner ones first."""
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in value)
        yield key
