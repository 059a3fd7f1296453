import pytest
from pydantic import SecretStr

from vikinggraph.config.model_plan import Credential, ModelPlan
from vikinggraph.providers.factory import build_model


@pytest.fixture
async def connect():
    """Builds models, and closes them after the test."""
    built = []

    def build(url, provider="openai", models=("scripted",), plan=None, **settings):
        key = SecretStr("sk-very-secret")
        credentials = tuple(Credential(name, provider, name, key, api_base=url, **settings) for name in models)
        built.append(build_model(ModelPlan(credentials, "test", **{"max_retries": 0, **(plan or {})})))
        return built[-1]

    yield build
    for model in built:
        await model.close()
