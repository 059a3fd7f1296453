"""What OpenAI's models accept, on either API.

The facts are those of pydantic-ai's `profiles/openai.py` and of LiteLLM's model list.
"""

import re

from .errors import openai

NAME = re.compile(r"[a-zA-Z0-9_-]+")


def reasons(model):
    return bool(re.match(r"o\d|gpt-[5-9]", model))


def effort_of(model, asked, parameter):
    """The effort that the model will reason with."""
    if not reasons(model):
        if asked:
            raise unsupported(parameter)
        return "none"
    if asked == "none" and not re.match(r"gpt-5\.\d(?!.*-pro)|gpt-6-sol", model):
        text = f"Unsupported value: '{parameter}' does not support 'none' with this model."
        raise openai(text, "unsupported_value", parameter)
    return asked or ("none" if re.match(r"gpt-5\.[1-4]", model) else "medium")


def unsupported(parameter, advice=""):
    text = f"Unsupported parameter: '{parameter}' is not supported with this model.{advice}"
    return openai(text, "unsupported_parameter", parameter)


def check_known(fields, known, place=""):
    for name in sorted(fields.keys() - known):
        raise openai(f"Unknown parameter: '{place}{name}'.", "unknown_parameter", place + name)


def check_name(name, place):
    if not NAME.fullmatch(name):
        text = f"Invalid '{place}': string does not match pattern. Expected a string that matches the pattern "
        raise openai(f"{text}'^{NAME.pattern}$'.", "invalid_value", place)


def check_length(value, limit, place):
    if len(value) > limit:
        text = f"Invalid '{place}': string too long. Expected a string with maximum length {limit}, "
        raise openai(f"{text}but got a string with length {len(value)} instead.", "string_above_max_length", place)
