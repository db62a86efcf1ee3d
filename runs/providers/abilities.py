"""What this process has learnt about a model. It is kept only for a while, since models are replaced."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from policy.errors import OutageError, UserError
from runs.providers.endpoints import Endpoint
from runs.providers.model_info import ModelInfo
from runs.providers.ollama_models import is_cloud_model, never, show_model

Fact = TypeVar("Fact")


class Remembered(Generic[Fact]):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.facts: dict[tuple[Endpoint, str], tuple[float, Fact]] = {}

    def get(self, endpoint: Endpoint, name: str) -> Fact | None:
        until, fact = self.facts.get((endpoint, name), (0.0, None))
        return fact if time.monotonic() < until else None

    def put(self, endpoint: Endpoint, name: str, fact: Fact) -> Fact:
        now = time.monotonic()
        fresh = {key: kept for key, kept in list(self.facts.items()) if now < kept[0]}
        self.facts = fresh | {(endpoint, name): (now + self.seconds, fact)}
        return fact


shown: Remembered[ModelInfo] = Remembered(60)
not_shown: Remembered[bool] = Remembered(30)
refuses_tools: Remembered[bool] = Remembered(600)


def forget() -> None:
    for memory in (shown, not_shown, refuses_tools):
        memory.facts = {}


def usable_model(endpoint: Endpoint, name: str, should_stop: Callable[[], bool]) -> ModelInfo:
    """No prompt goes to Ollama before it has said what the model is."""
    spec, model = f"{endpoint.name}:{name}", _shown(endpoint, name, should_stop)
    # A repository's limit on providers, and the price, tell a cloud model by its name.
    if model.is_cloud and not is_cloud_model(spec):
        raise UserError(
            f"{spec} is a cloud model under a local name, so Ollama would send the code to another host. "
            "Choose a local model, or use this one's own name, which ends in cloud."
        )
    if model.chats is False:
        raise UserError(f"{spec} cannot chat: it is for embeddings or images. Choose another model.")
    return model


def largest_window(endpoint: Endpoint, name: str) -> int | None:
    """None while Ollama does not answer. The call to the model will then say why."""
    if not_shown.get(endpoint, name) and not shown.get(endpoint, name):
        return None
    try:
        return _shown(endpoint, name, never).window
    except (UserError, OutageError):
        not_shown.put(endpoint, name, True)
        return None


def _shown(endpoint: Endpoint, name: str, should_stop: Callable[[], bool]) -> ModelInfo:
    return shown.get(endpoint, name) or shown.put(
        endpoint, name, show_model(endpoint, name, should_stop=should_stop)
    )
