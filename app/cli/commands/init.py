"""`vikingbot init`: choose a model and save the choice."""

from typing import Annotated

import typer

from ....core.errors import BadInput, ConfigError
from .shared import ConfigOption


def init(
    provider: Annotated[
        str | None, typer.Option(help="Such as openai, anthropic, gemini, ollama, litellm or embedded.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model's name at that provider.")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The environment variable that holds the key.")] = None,
    api_base: Annotated[str | None, typer.Option(help="The endpoint, if it is not the provider's own.")] = None,
    config: ConfigOption = None,
) -> None:
    """Write ov.conf, or change the model in it. With no flags, ask."""
    from ....config.document import read_document, write_document
    from ....config.loading import config_path, load_config
    from ..model_choice import apply_choice, ask_for_model, reference_to

    if api_key_env and not (api_key_env.isascii() and api_key_env.isidentifier()):
        raise BadInput("--api-key-env takes the name of a variable, such as OPENAI_API_KEY, not the key itself.")
    path = config_path(config)
    document = read_document(path) if path.exists() else {"bot": {"agents": {"thinking": False}}}
    flags = {
        "provider": provider and provider.strip().lower(),
        "model": model,
        "api_key": api_key_env and reference_to(api_key_env),
        "api_base": api_base,
    }
    changes = {key: value for key, value in flags.items() if value} or ask_for_model()
    try:
        section_name = apply_choice(changes, document)
    except ConfigError as error:
        raise ConfigError(f"{path} was not written: {error}") from None
    write_document(path, document)
    print(f"Saved the model under {section_name} in {path}")
    try:
        load_config(path)
    except ConfigError as error:
        typer.echo(f"Still to do: {error}", err=True)
    else:
        print("Next: vikingbot chat")
