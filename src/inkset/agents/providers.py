"""From a model's name to the `Model` that reaches it. A provider's code loads on first use."""

from inkset.agents.model import Model, Settings
from inkset.agents.openai.endpoint import ollama_endpoint, openai_endpoint
from inkset.agents.openai.model import OpenAIModel
from inkset.conversation.errors import InksetError


def check_name(name: str, base_url: str | None) -> None:
    provider, _, model = name.partition(":")
    if name != "local" and not (provider and model):
        raise InksetError(
            "bad_config",
            f"{name!r} is not PROVIDER:MODEL. Try openai:NAME, ollama:NAME, "
            "anthropic:NAME, or local for the embedded model.",
        )
    if provider == "local" and base_url:
        message = "A base URL needs the name of a model there: pass --model openai:NAME."
        raise InksetError("bad_config", message)


def model_named(name: str, settings: Settings, context_window: int | None) -> Model:
    provider, _, model = name.partition(":")
    match provider:
        case "openai":
            return OpenAIModel(openai_endpoint(model, settings), settings)
        case "ollama":
            return OpenAIModel(ollama_endpoint(model, settings), settings, ollama=True)
        case "local":
            from inkset.agents.local.embedded import EmbeddedModel

            return EmbeddedModel(name, settings, context_window)
    from inkset.agents.pydantic_models import PydanticModel

    return PydanticModel(name, settings)
