"""One tiny call with each credential of each model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from langchain_core.messages import HumanMessage

from ...config.agents import DEFAULT_MODEL
from ...config.model_plan import Credential, ModelPlan, named_plans
from ...config.root import Config
from ...core.errors import ModelAccessDenied, ModelError, ModelRateLimited, ModelRequestInvalid
from ...core.events import ignore
from ...providers.factory import build_model, close_model
from ...providers.failures import label
from ...providers.local.readiness import describe_setup
from ...providers.respond import respond
from ..first_run import choose_model
from .check import Check, Failed, Skipped

_FIXES: dict[type[ModelError], str] = {
    ModelAccessDenied: "Check api_key, model and api_base in {place}, and the account's balance.",
    ModelRateLimited: "Wait a little, or raise the account's rate limit.",
    ModelRequestInvalid: "Check model, max_tokens, temperature and extra_request_body in {place}.",
}
_UNREACHABLE = "Check api_base in {place}, the network, and that the provider is up."


def model_checks(config: Config) -> Iterator[Check]:
    main = choose_model(config)
    for name, plan in ({DEFAULT_MODEL: main} | named_plans(config, main)).items():
        place = f"bot.agents.models.{name}" if name != DEFAULT_MODEL else plan.source
        place = "the environment's variables" if place == "environment" else place
        for credential in plan.credentials:
            subject = f"Model {name} ({credential.id})" if len(plan.credentials) > 1 else f"Model {name}"
            alone = replace(plan, credentials=(credential,), max_retries=0)
            yield Check(subject, partial(_call, alone, place), _UNREACHABLE.format(place=place))


async def _call(plan: ModelPlan, place: str) -> str:
    (credential,) = plan.credentials
    if credential.provider == "embedded":
        return await _check_embedded(credential, plan)
    model = build_model(plan)
    try:
        await respond(model, [HumanMessage("Reply with the one word OK.")], [], ignore)
    except ModelError as error:
        fix = next((fix for kind, fix in _FIXES.items() if isinstance(error, kind)), _UNREACHABLE)
        raise Failed(f"{str(error).rstrip('.')}. {fix.format(place=place)}") from error
    finally:
        await close_model(model)
    return f"{label(credential)} answers."


async def _check_embedded(credential: Credential, plan: ModelPlan) -> str:
    """The embedded model is not called, because its first answer can take minutes."""
    try:
        is_here, text = await describe_setup(credential, plan)
    except ModelError as error:
        raise Failed(str(error)) from error
    if not is_here:
        raise Skipped(text)
    return text
