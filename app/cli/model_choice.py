"""Asks which model to use, and writes the choice into the right section of ov.conf, for `vikingbot init`."""

import asyncio
import os
from pathlib import Path
from typing import Any

import typer

from ...config.document import LITERAL_DOLLAR, section_at, spelling
from ...config.loading import config_from
from ...config.model_plan import plan_from
from ...core.errors import ConfigError
from ...providers.local.discovery import USUAL_ADDRESSES, RunningServer, ask_server, running_servers
from ...providers.local.source import default_model
from ...providers.profiles.lookup import checked
from ..bootstrap.first_run import KNOWN_PROVIDERS

# These belong to one provider and must not be sent to the next.
PROVIDER_KEYS = ("api_key", "api_base", "api_version", "extra_headers", "extra_request_body", "chat_template")


def ask_for_model() -> dict[str, str]:
    running = {server.provider: server for server in asyncio.run(running_servers())}
    for server in running.values():
        print(f"Found {server.provider} at {server.address}, with {len(server.models)} model(s).")
    usable = [each.name for each in KNOWN_PROVIDERS if each.key_variable]
    usable += [server.provider for server in running.values() if server.models]
    names = ", ".join([*(each.name for each in KNOWN_PROVIDERS), *USUAL_ADDRESSES, "embedded"])
    provider = typer.prompt(f"Provider ({names}, or another)", default=next(iter(usable), "openai")).strip().lower()
    if (server := running.get(provider)) and server.models:
        return {"provider": provider, "model": _pick_model(server), "api_base": server.address}

    answers = {"provider": provider, "model": typer.prompt("Model", default=_defaults(provider).get("model"))}
    if provider != "embedded":
        answers["api_base"] = typer.prompt("Endpoint (Enter for the usual one)", default="", show_default=False)
        key = typer.prompt("API key (Enter to leave it to the environment)", "", hide_input=True, show_default=False)
        answers["api_key"] = _literal(key)
    return {key: answer.strip() for key, answer in answers.items() if answer.strip()}


def _pick_model(server: RunningServer) -> str:
    numbered = {str(number): name for number, name in enumerate(server.models, 1)}
    for number, name in numbered.items():
        print(f"  {number}. {name}")
    while True:
        answer = typer.prompt("Model (its number or name)", default="1").strip()
        if (name := numbered.get(answer, answer)) in server.models:
            return _literal(name)
        print(f"{server.provider} has no such model.")


def _only_model(provider: str, address: str | None) -> dict[str, str]:
    """Returns the settings for the model of a local server that has just one. Otherwise the error lists them."""
    address = address or USUAL_ADDRESSES[provider]
    server = asyncio.run(ask_server(provider, address))
    if server is None:
        raise ConfigError(f"{provider} does not list its models. Start it, check --api-base, or name one with --model.")
    if len(server.models) != 1:
        raise ConfigError(f"name a model with --model. {provider} has: {', '.join(server.models) or 'none yet'}.")
    return {"model": _literal(server.models[0]), "api_base": address}


def _absolute_if_file(model: str) -> str:
    """Makes a model file's path absolute, because the agent may be started from another folder."""
    return _literal(str(Path(model).absolute())) if os.path.isfile(model) else model  # noqa: PTH113 - never raises


def _literal(text: str) -> str:
    return text.replace("$", LITERAL_DOLLAR)


def _defaults(provider: str, *, own_endpoint: bool = False) -> dict[str, str]:
    known = next((each for each in KNOWN_PROVIDERS if each.name == provider), None)
    if known is None:
        return {"model": default_model()} if provider == "embedded" else {}
    defaults = {"model": known.model}
    if not own_endpoint:  # The provider's key goes to another endpoint only on request.
        defaults["api_key"] = reference_to(known.key_variable or known.key_variables[0])
        if known.base_variable:
            defaults["api_base"] = reference_to(known.base_variable)
    return defaults


def apply_choice(changes: dict[str, str], document: dict[str, Any]) -> str:
    """Changes the section that decides the model, and returns its name."""

    def get(section: Any, key: str) -> Any:
        return section.get(spelling(section, key)) if isinstance(section, dict) else None

    agents, vlm = get(get(document, "bot"), "agents"), get(document, "vlm")
    inherited = get(vlm, "model") and not (get(agents, "model") or get(agents, "credentials"))
    # A new provider goes under bot.agents, because the server that shares this file reads vlm too.
    keys = ["vlm"] if inherited and changes.get("provider") in (None, get(vlm, "provider")) else ["bot", "agents"]
    section_name, section = ".".join(keys), section_at(document, keys)
    if get(section, "credentials"):
        raise ConfigError(f"{section_name}.credentials lists several models. Edit that list by hand.")

    current = str(get(section, "provider") or "").strip().lower()
    if not get(section, "model") or changes.get("provider", current) != current:
        provider = changes.get("provider") or current or "openai"
        if provider != current:
            for key in ("model", *PROVIDER_KEYS):
                if get(section, key):
                    del section[spelling(section, key)]
        defaults = _defaults(provider, own_endpoint="api_base" in changes)
        if provider in USUAL_ADDRESSES and "model" not in changes:
            defaults = _only_model(provider, changes.get("api_base") or get(section, "api_base"))
        missing = {key: value for key, value in defaults.items() if not get(section, key)}
        changes = {"provider": provider, **missing, **changes}
    if changes.get("provider", current) == "embedded" and "model" in changes:
        changes["model"] = _absolute_if_file(changes["model"])
    section.update({spelling(section, key): value for key, value in changes.items()})

    # The key's variable need not be set in this shell, so the trial does without its value.
    trial = section | ({spelling(section, "api_key"): "key"} if get(section, "api_key") else {})
    if plan := plan_from(config_from({"vlm": trial} if section_name == "vlm" else {"bot": {"agents": trial}}, None)):
        checked(plan)
    if not get(section, "model"):
        raise ConfigError("this provider has no default model, so name one with --model.")
    return section_name


def reference_to(variable: str) -> str:
    return f"${{{variable}}}"
