"""The search of past conversations: `bot.tools.history`, and root `embedding`."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from .section import NO_SECRET, AnyCase, Name, Section


class HistorySettings(Section):
    enabled: bool = True
    """Whether past conversations are indexed and the model has the `search_history` tool."""
    meaning: Annotated[Literal["off", "local", "provider"], AnyCase] = "off"
    """Whether search also compares meanings, with `local_model` or by sending every message to `embedding.dense`."""
    local_model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder that has `tokenizer.json` and `onnx/model_quantized.onnx`."""


class DenseSettings(Section):
    provider: Name = "openai"
    """Who serves the model, which decides the address if `api_base` is empty."""
    model: str = ""
    """The embedding model's name at its provider."""
    api_key: SecretStr = NO_SECRET
    """The provider's API key."""
    api_base: str = ""
    """The address of a server that has OpenAI's embeddings API."""


class EmbeddingSettings(Section):
    dense: DenseSettings = Field(default_factory=DenseSettings)
    """The model that turns a text into one vector."""
