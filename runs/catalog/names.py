"""Checks on the names that an admin types."""

import re

from policy import UserError
from runs.budgets.prices import SCRIPTED_PROVIDER
from runs.core.actions.inputs import checked_text
from runs.core.typed_text import redact_typed
from runs.providers import split_model
from runs.providers.endpoints import OLLAMA, is_model_name

PART = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
# [[HOST[:PORT]/]NAMESPACE/]NAME[:TAG]
PULLABLE = re.compile(rf"(?:(?:{PART}(?::[0-9]{{1,5}})?/)?{PART}/)?{PART}(?P<tag>:{PART})?")


def checked_model(typed: str) -> str:
    provider, name = split_model(checked_text(typed, "model", 200, required=True))
    if provider == SCRIPTED_PROVIDER:
        raise UserError("The scripted model only knows the sample run. Name a real model.")
    if redact_typed(name) != name:
        raise UserError("The model's name holds a secret. Type only its name.")
    return f"{provider}:{name}"


def checked_pull(typed: str) -> str:
    """Takes Ollama's own name, with or without `ollama:`, and returns the model as Ollama will list it."""
    name = checked_text(typed, "model", 200, required=True).removeprefix(f"{OLLAMA}:")
    match = PULLABLE.fullmatch(name)
    if not match or not is_model_name(name := name if match["tag"] else f"{name}:latest"):
        raise UserError(
            "Name the model as Ollama does, in up to 150 characters: qwen3:8b, or hf.co/OWNER/NAME:TAG."
        )
    return checked_model(f"{OLLAMA}:{name}")
