"""Which models a repository's code may be sent to."""

from collections.abc import Sequence

from policy import UserError
from runs.providers import is_cloud_model, split_model

# A local Ollama passes these models' prompts on to ollama.com, so a limit must name them as well.
OLLAMA_CLOUD = "ollama-cloud"
# Answers from within the worker.
SCRIPTED = "scripted"


class NotAllowedError(UserError):
    """The model is outside the repository's limit."""


def is_cloud_name(model: str) -> bool:
    """At any provider, since Ollama also serves as an OpenAI-compatible one."""
    return is_cloud_model(f"ollama:{split_model(model)[1]}")


def is_allowed(model: str, allowed: Sequence[str]) -> bool:
    """An empty `allowed` is no limit. The adapter refuses a cloud model whose name hides that it is one."""
    if not allowed:
        return True
    if is_cloud_name(model) and OLLAMA_CLOUD not in allowed:
        return False
    return split_model(model)[0] in (*allowed, SCRIPTED)


def require_allowed(model: str, allowed: Sequence[str]) -> None:
    if is_allowed(model, allowed):
        return
    provider = split_model(model)[0]
    where = "runs in Ollama's cloud" if provider in allowed else f"is served by {provider}"
    raise NotAllowedError(
        f"This repository is limited to {', '.join(allowed)}, and {model} {where}. "
        "Choose a model within the limit, or ask an admin to change the repository's model settings."
    )
