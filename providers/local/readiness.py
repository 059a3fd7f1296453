"""Gets the embedded model ready to run, or says what stands in the way."""

import asyncio
from pathlib import Path

from ...config.model_plan import Credential, ModelPlan
from ...core.errors import MissingExtra
from ..profiles.lookup import vendor_named
from .source import HubModel, is_installed, locate
from .template import chat_template


def window_for(plan: ModelPlan) -> int:
    return plan.context_window or vendor_named("embedded").window


async def obtain(credential: Credential, plan: ModelPlan) -> tuple[Path, str]:
    """Return the model's file, which is downloaded if need be, and its chat template."""
    model = await asyncio.to_thread(_locate, credential)
    if isinstance(model, HubModel):
        from .download import download

        model = await download(model, window_for(plan))
    return model, await asyncio.to_thread(_check, model, credential, plan)


async def describe_setup(credential: Credential, plan: ModelPlan) -> tuple[bool, str]:
    """Return whether the model is on this machine, and a sentence about it. Nothing is downloaded or loaded."""
    model = await asyncio.to_thread(_locate, credential)
    if isinstance(model, HubModel):
        from .download import check_download

        return False, await check_download(model, window_for(plan))
    await asyncio.to_thread(_check, model, credential, plan)
    return True, f"llama.cpp is installed, and {model} fits in memory."


def _locate(credential: Credential) -> Path | HubModel:
    if not is_installed():
        raise MissingExtra("The embedded model", "local")
    return locate(credential.model)


def _check(model: Path, credential: Credential, plan: ModelPlan) -> str:
    from .resources import check_memory

    template = chat_template(model, credential.chat_template)
    check_memory(model.stat().st_size, window_for(plan))
    return template
