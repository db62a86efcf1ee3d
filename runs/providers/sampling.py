"""Which sampling options a model takes. One that it does not take is never sent: most would answer 400."""

import re

from runs.providers.conversation import Sampling
from runs.providers.endpoints import OLLAMA, split_model

COMMON_OPTIONS = ("temperature", "top_p")
# Claude and OpenAI's reasoning models, also behind a gateway's prefix.
TAKES_NONE = re.compile(r"claude|(?:^|[/.])(?:o[1-9](?:-|$)|gpt-(?:[5-9]|[1-9][0-9])(?:[.-]|$)|codex)")
# An Azure deployment has whatever name its owner gave it.
PROVIDERS_WITH_NONE = ("anthropic", "bedrock", "vertex", "azure", "scripted")


def sampling_options_of(spec: str) -> tuple[str, ...]:
    """The fields of `Sampling` that `provider:model` takes, told by its name alone."""
    provider, name = split_model(spec)
    if provider == OLLAMA:
        return tuple(Sampling.model_fields)
    return () if provider in PROVIDERS_WITH_NONE or TAKES_NONE.search(name.lower()) else COMMON_OPTIONS


def common_sampling(sampling: Sampling, spec: str) -> dict[str, float]:
    """For OpenAI's two protocols."""
    given = sampling.model_dump(exclude_none=True, include=set(COMMON_OPTIONS))
    return given if given and sampling_options_of(spec) else {}
