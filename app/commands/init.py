"""`vikingbot init`: choose a model and save the choice."""

from typing import Annotated, Any

import typer

from .options import ConfigOption

# These belong to one provider and must not be sent to the next.
PROVIDER_KEYS = ("api_key", "api_base", "api_version", "extra_headers", "extra_request_body")


def init(
    provider: Annotated[
        str | None, typer.Option(help="Such as openai, anthropic, gemini, litellm or embedded.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model's name at that provider.")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The environment variable that holds the key.")] = None,
    api_base: Annotated[str | None, typer.Option(help="The endpoint, if it is not the provider's own.")] = None,
    config: ConfigOption = None,
) -> None:
    """Write ov.conf, or change the model in it. With no flags, ask."""
    from ...config.document import read_document, write_document
    from ...config.loading import config_path, load_config
    from ...core.errors import BadInput, ConfigError

    if api_key_env and not (api_key_env.isascii() and api_key_env.isidentifier()):
        raise BadInput("--api-key-env takes the name of a variable, such as OPENAI_API_KEY, not the key itself.")
    path = config_path(config)
    document = read_document(path) if path.exists() else {"bot": {"agents": {"thinking": False}}}
    flags = {
        "provider": provider and provider.strip().lower(),
        "model": model,
        "api_key": api_key_env and _reference(api_key_env),
        "api_base": api_base,
    }
    changes = {key: value for key, value in flags.items() if value} or _ask()
    try:
        place = _apply(changes, document)
    except ConfigError as error:
        raise ConfigError(f"{path} was not written: {error}") from None
    write_document(path, document)
    print(f"Saved the model under {place} in {path}")
    try:
        load_config(path)
    except ConfigError as error:
        typer.echo(f"Still to do: {error}", err=True)
    else:
        print("Next: vikingbot chat")


def _ask() -> dict[str, str]:
    from ...config.document import LITERAL_DOLLAR
    from ..first_run import KNOWN_PROVIDERS

    found = next((each.name for each in KNOWN_PROVIDERS if each.key_variable), "openai")
    names = ", ".join(each.name for each in KNOWN_PROVIDERS)
    provider = typer.prompt(f"Provider ({names}, embedded, or another)", default=found).strip().lower()
    answers = {"provider": provider, "model": typer.prompt("Model", default=_defaults(provider).get("model"))}
    if provider != "embedded":
        answers["api_base"] = typer.prompt("Endpoint (Enter for the usual one)", default="", show_default=False)
        key = typer.prompt("API key (Enter to leave it to the environment)", "", hide_input=True, show_default=False)
        answers["api_key"] = key.replace("$", LITERAL_DOLLAR)
    return {key: answer.strip() for key, answer in answers.items() if answer.strip()}


def _defaults(provider: str, *, own_endpoint: bool = False) -> dict[str, str]:
    from ..first_run import EMBEDDED_MODEL, KNOWN_PROVIDERS

    known = next((each for each in KNOWN_PROVIDERS if each.name == provider), None)
    if known is None:
        return {"model": EMBEDDED_MODEL} if provider == "embedded" else {}
    defaults = {"model": known.model}
    if not own_endpoint:  # the provider's key goes to another endpoint only on request
        defaults["api_key"] = _reference(known.key_variable or known.key_variables[0])
        if known.base_variable:
            defaults["api_base"] = _reference(known.base_variable)
    return defaults


def _apply(changes: dict[str, str], document: dict[str, Any]) -> str:
    """Change the section that decides the model, and return its name."""
    from ...config.document import spelling
    from ...config.loading import config_from
    from ...core.errors import ConfigError

    def get(section: Any, key: str) -> Any:
        return section.get(spelling(section, key)) if isinstance(section, dict) else None

    agents, vlm = get(get(document, "bot"), "agents"), get(document, "vlm")
    inherited = get(vlm, "model") and not (get(agents, "model") or get(agents, "credentials"))
    # A new provider goes under bot.agents, because the OpenViking server reads vlm too.
    keys = ["vlm"] if inherited and changes.get("provider") in (None, get(vlm, "provider")) else ["bot", "agents"]
    place, section = ".".join(keys), _section(document, keys)
    if get(section, "credentials"):
        raise ConfigError(f"{place}.credentials lists several models. Edit that list by hand.")

    current = str(get(section, "provider") or "").strip().lower()
    if not get(section, "model") or changes.get("provider", current) != current:
        provider = changes.get("provider") or current or "openai"
        if provider != current:
            for key in ("model", *PROVIDER_KEYS):
                if get(section, key):
                    del section[spelling(section, key)]
        defaults = _defaults(provider, own_endpoint="api_base" in changes)
        missing = {key: value for key, value in defaults.items() if not get(section, key)}
        changes = {"provider": provider, **missing, **changes}
    section.update({spelling(section, key): value for key, value in changes.items()})

    # The key's variable need not be set in this shell, so the trial does without its value.
    trial = section | ({spelling(section, "api_key"): "key"} if get(section, "api_key") else {})
    config_from({"vlm": trial} if place == "vlm" else {"bot": {"agents": trial}}, None)
    if not get(section, "model"):
        raise ConfigError("this provider has no default model, so name one with --model.")
    return place


def _section(document: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    from ...config.document import spelling
    from ...core.errors import ConfigError

    section = document
    for key in keys:
        written = spelling(section, key)
        if section.get(written) is None:
            section[written] = {}
        section = section[written]
        if not isinstance(section, dict):
            raise ConfigError(f"'{key}' should be an object.")
    return section


def _reference(variable: str) -> str:
    return f"${{{variable}}}"
