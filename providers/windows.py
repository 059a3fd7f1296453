"""How many tokens a model can read. The figures err on the small side."""

import re

from ..config.model_plan import Credential
from .local.source import EMBEDDED_WINDOW

DEFAULT_WINDOW = 128_000
OLLAMA_WINDOW = 16_384
_FAMILIES = (
    (r"gpt-3\.?5", 16_000),
    (r"gpt-4(-0613)?$", 8_192),
    (r"gpt-4\.1|gemini", 1_000_000),
    (r"gpt-5(?!.*chat)", 272_000),
    (r"claude|\bo[134]\b|glm-(4\.[67]|5)|minimax-m", 200_000),
    (r"doubao-seed|kimi-(for-coding|code|k2\.5)|k2p5", 224_000),
)


def window_of(credential: Credential) -> int:
    model = credential.model.lower()
    if credential.provider == "embedded":
        return EMBEDDED_WINDOW
    if credential.provider.startswith("ollama") or model.startswith(("ollama/", "ollama_chat/")):
        chosen = credential.extra_request_body.get("num_ctx")
        return chosen if isinstance(chosen, int) and chosen > 0 else OLLAMA_WINDOW
    if stated := re.search(r"-(\d{1,3})k\b", model):
        return int(stated[1]) * 1000
    return next((tokens for pattern, tokens in _FAMILIES if re.search(pattern, model)), DEFAULT_WINDOW)
