"""Lists the models of a provider."""

from collections.abc import Callable
from typing import Any

from policy.errors import OutageError, UserError
from runs.providers.endpoints import Endpoint, is_model_name
from runs.providers.model_info import ModelInfo
from runs.providers.ollama_models import is_cloud_entry, never, show_model
from runs.providers.wire import Json, tokens

MOST_MODELS = 1000
PATHS = {"anthropic": f"/v1/models?limit={MOST_MODELS}", "ollama": "/api/tags"}
# Anthropic's, OpenRouter's and vLLM's.
WINDOW_FIELDS = ("max_input_tokens", "context_length", "max_model_len")


def can_list(endpoint: Endpoint) -> bool:
    """A cloud lists what it sells, not what an account has deployed or may call."""
    return endpoint.cloud is None


def list_models(endpoint: Endpoint, *, should_stop: Callable[[], bool] = never) -> list[ModelInfo]:
    """By name. Raises UserError, OutageError or StoppedError."""
    from runs.providers.lookups import fetch, reading

    if not can_list(endpoint):
        raise UserError(f"The provider {endpoint.name} has no list of models. Type the model's name.")
    answer = fetch(endpoint, PATHS.get(endpoint.protocol, "/models"), None, should_stop)
    is_ollama = endpoint.protocol == "ollama"
    with reading(endpoint):
        entries = answer if isinstance(answer, list) else answer["models" if is_ollama else "data"]
        listed = [(_tagged if is_ollama else _listed)(entry) for entry in (entries or [])[:MOST_MODELS]]
    by_name = {model.name: model for model in listed if is_model_name(model.name)}
    models = [by_name[name] for name in sorted(by_name)]
    return [_shown(endpoint, model, should_stop) for model in models] if is_ollama else models


def _listed(entry: Json) -> ModelInfo:
    parameters: Any = entry.get("supported_parameters")
    return ModelInfo(
        # Gemini lists a model with this prefix and is called without it.
        name=entry["id"].removeprefix("models/") if entry.get("owned_by") == "google" else entry["id"],
        has_tools="tools" in parameters if isinstance(parameters, list) else None,
        window=max(tokens(entry, field) for field in WINDOW_FIELDS) or None,
    )


def _tagged(entry: Json) -> ModelInfo:
    size = entry.get("size")
    return ModelInfo(
        name=entry["name"],
        size_bytes=size if isinstance(size, int) and 0 < size < 2**62 else None,
        is_cloud=is_cloud_entry(entry["name"], entry),
    )


def _shown(endpoint: Endpoint, tagged: ModelInfo, should_stop: Callable[[], bool]) -> ModelInfo:
    try:
        shown = show_model(endpoint, tagged.name, should_stop=should_stop)
    except (UserError, OutageError):
        # One damaged model must not hide the others.
        return tagged
    is_cloud = tagged.is_cloud or shown.is_cloud
    return shown.model_copy(update={"size_bytes": tagged.size_bytes, "is_cloud": is_cloud})
