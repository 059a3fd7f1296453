"""From a model plan to a chat model."""

from langchain_core.language_models import BaseChatModel

from ..config.model_plan import Credential, ModelPlan
from .direct.endpoint import DirectEndpoint
from .endpoint import Endpoint
from .failover import Failover
from .langchain.chat_model import EndpointChatModel
from .litellm.endpoint import LiteLLMEndpoint
from .profiles.lookup import checked, vendor_named, window_of


def build_model(plan: ModelPlan) -> BaseChatModel:
    """Does no I/O: connections and heavy imports wait for the first call."""
    return EndpointChatModel.of(
        Failover([_endpoint(credential, plan) for credential in checked(plan).credentials], plan)
    )


def context_window(plan: ModelPlan) -> int:
    """In tokens. The smallest among the credentials, since any of them may have to answer."""
    return min(map(window_of, plan.credentials))


async def close_model(model: BaseChatModel) -> None:
    """Close the connections that one of our models holds on this event loop. Any other model is left alone."""
    if isinstance(model, EndpointChatModel):
        await model.endpoint.close()


def _endpoint(credential: Credential, plan: ModelPlan) -> Endpoint:
    client = vendor_named(credential.provider).client
    if client == "direct":
        return DirectEndpoint(credential, plan)
    if client == "embedded":
        from .local.endpoint import EmbeddedEndpoint

        return EmbeddedEndpoint(credential, plan)
    return LiteLLMEndpoint(credential, plan)
