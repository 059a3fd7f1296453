"""Gets vectors from any server that has OpenAI's embeddings API."""

from collections.abc import Sequence

import aiohttp
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ...config.history import DenseSettings
from ...core.errors import ConfigError, MemoryUnavailable
from ...core.system.proxy_connector import ProxyConnector

REQUEST_SECONDS = 60
TEXTS_AT_ONCE = 10
"""DashScope takes no more in one request."""
_BASES = {
    "openai": "https://api.openai.com/v1",
    "volcengine": "https://ark.cn-beijing.volces.com/api/v3",
    "jina": "https://api.jina.ai/v1",
    "voyage": "https://api.voyageai.com/v1",
    "ollama": "http://localhost:11434/v1",
}


class _Embedding(BaseModel):
    index: int
    embedding: list[FiniteFloat] = Field(min_length=1)


class _Reply(BaseModel):
    data: list[_Embedding]


class HostedEmbedder:
    def __init__(self, settings: DenseSettings) -> None:
        base = settings.api_base.strip().rstrip("/") or _BASES.get(settings.provider, "")
        if not settings.model or not base.lower().startswith(("http://", "https://")):
            raise ConfigError(
                "bot.tools.history.meaning is 'provider', so embedding.dense needs a model,"
                f" and either an http(s) api_base or one of these providers: {', '.join(_BASES)}."
            )
        self.name = f"{settings.provider}/{settings.model}"
        self._model, self._url = settings.model, f"{base}/embeddings"
        key = settings.api_key.get_secret_value().strip()
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """A failure names its kind alone, because a server's own words can quote the key or the texts."""
        vectors: list[list[float]] = []
        timeout = aiohttp.ClientTimeout(total=REQUEST_SECONDS)
        try:
            async with aiohttp.ClientSession(connector=ProxyConnector(), timeout=timeout) as http:
                for start in range(0, len(texts), TEXTS_AT_ONCE):
                    vectors += await self._request(http, texts[start : start + TEXTS_AT_ONCE])
        except (aiohttp.ClientError, TimeoutError) as error:
            raise MemoryUnavailable(f"{self.name} cannot be reached ({type(error).__name__}).") from None
        except ValidationError:
            raise MemoryUnavailable(f"{self.name} did not answer as OpenAI's embeddings API does.") from None
        return vectors

    async def _request(self, http: aiohttp.ClientSession, texts: Sequence[str]) -> list[list[float]]:
        body = {"model": self._model, "input": texts}
        async with http.post(self._url, json=body, headers=self._headers, allow_redirects=False) as response:
            if response.status != 200:
                raise MemoryUnavailable(f"{self.name} answered HTTP {response.status}. Check embedding.dense.")
            data = _Reply.model_validate_json(await response.read()).data
        if len(data) != len(texts):
            raise MemoryUnavailable(f"{self.name} returned {len(data)} vectors for {len(texts)} texts.")
        return [each.embedding for each in sorted(data, key=lambda each: each.index)]
