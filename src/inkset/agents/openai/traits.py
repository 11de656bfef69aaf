"""Asks a server what its model can take. None of these routes is part of OpenAI's API proper."""

from collections.abc import Awaitable, Callable
from typing import Any

from inkset.agents.model import Traits

Ask = Callable[[str, dict[str, str] | None], Awaitable[Any]]
"""The JSON at a path, posted to if there is a body; None if the server has no such page."""

OLLAMA_UNASKED = Traits(assumed_window=4096)  # its smallest default; it cuts a prompt silently
# vLLM, OpenRouter, Groq and Mistral, in that order.
_WINDOW_KEYS = ("max_model_len", "context_length", "context_window", "max_context_length")


async def compatible_traits(ask: Ask, name: str) -> tuple[Traits, bool]:
    """The traits, and whether they are final."""
    match await ask("models", None):
        case {"data": list(models)} | list(models):
            listed = [model for model in models if isinstance(model, dict)]
        case _:
            listed = []
    named = [model for model in listed if model.get("id") == name]
    model = next(iter(named or (listed if len(listed) == 1 else ())), {})
    if model.get("owned_by") == "library":
        return await ollama_traits(ask, name)
    window = _window(*map(model.get, _WINDOW_KEYS), _dig(model, "meta", "n_ctx"))
    inputs = _dig(model, "architecture", "input_modalities")
    parameters = model.get("supported_parameters")
    images, tools = _lists(inputs, "image"), _lists(parameters, "tools")
    if model.get("owned_by") == "llamacpp" or not window:
        props = await ask("/props", None)
        window = _window(_dig(props, "default_generation_settings", "n_ctx"), window)
        images &= _dig(props, "modalities", "vision") is not False
        tools &= _dig(props, "chat_template_caps", "supports_tools") is not False
    return Traits(window, images, tools), True


async def ollama_traits(ask: Ask, name: str) -> tuple[Traits, bool]:
    """Ollama tells the window only of a model that it has loaded."""
    capabilities = _dig(await ask("/api/show", {"model": name}), "capabilities")
    loaded = _dig(await ask("/api/ps", None), "models") or ()
    ours = (model for model in loaded if _dig(model, "name") in (name, f"{name}:latest"))
    window = _window(*(model.get("context_length") for model in ours))
    images, tools = _lists(capabilities, "vision"), _lists(capabilities, "tools")
    return Traits(window, images, tools, OLLAMA_UNASKED.assumed_window), window is not None


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _lists(features: Any, feature: str) -> bool:
    return not isinstance(features, list) or feature in features


def _window(*candidates: Any) -> int | None:
    return next((size for size in candidates if isinstance(size, int) and size > 0), None)
