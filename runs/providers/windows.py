"""How many tokens a model can read at once, and whether it read all that it was sent."""

import re
from collections.abc import Mapping
from functools import lru_cache

from policy.errors import UserError
from runs.providers.abilities import largest_window
from runs.providers.conversation import ModelRequest, Reply
from runs.providers.endpoints import OLLAMA, Endpoint, split_model

# For models that the table lacks: the big vendors' new ones, and whatever a server of one's own holds.
VENDOR_WINDOW = 128_000
OTHER_WINDOW = 32_768
NAME_IN_TABLE = {"bedrock": "aws", "vertex": "google", "azure": "openai"}
VENDORS = ("anthropic", "openai", "google", *NAME_IN_TABLE)

# Ollama's default. No shorter prompt is checked.
SMALLEST_SERVED_WINDOW = 4096
# Too few for any window: such a count is a gateway's placeholder.
SMALLEST_CREDIBLE_COUNT = 1024
WORD = re.compile(r"[^\W_]+")
# More than real text has.
MOST_CHARACTERS_PER_TOKEN = 5


def window_of(spec: str, endpoints: Mapping[str, Endpoint], configured: Mapping[str, int]) -> int:
    """It may ask Ollama, so call it outside a transaction."""
    provider, name = split_model(spec)
    given = next((configured[key] for key in (spec, provider, "") if key in configured), None)
    if provider == OLLAMA and provider in endpoints:
        # Ollama sets memory aside for the whole window, so the model's largest is only the upper limit.
        wanted = given or OTHER_WINDOW
        return min(wanted, largest_window(endpoints[provider], name) or wanted)
    if given:
        return given
    if provider not in VENDORS:
        return OTHER_WINDOW
    own_server = provider == "openai" and provider in endpoints and endpoints[provider].protocol == "chat"
    return _listed(provider, name) or (OTHER_WINDOW if own_server else VENDOR_WINDOW)


def require_whole_prompt(request: ModelRequest, reply: Reply, endpoint: Endpoint, window: int) -> None:
    """Ollama and LM Studio drop part of a prompt that does not fit, and only their count shows it."""
    counted = reply.usage.input_tokens
    is_own_server = endpoint.protocol in ("chat", "ollama") and endpoint.url_variable
    # Some gateways leave the cached part out of the count.
    if not is_own_server or counted < SMALLEST_CREDIBLE_COUNT or counted <= reply.usage.cache_read_tokens:
        return
    if (sent := least_tokens(request)) > max(counted, SMALLEST_SERVED_WINDOW):
        remedy = (
            "Update Ollama: this version cannot be told not to."
            if endpoint.protocol == "ollama"
            else f"Give the server a context of {window:,} tokens (for Ollama, "
            f"OLLAMA_CONTEXT_LENGTH={window}), or set FORGEAI_CONTEXT_WINDOW to the size that it has."
        )
        raise UserError(
            f"{reply.model} read only {counted:,} tokens of a prompt of at least {sent:,}, so its server cut "
            f"the prompt, and the reply was not used. {remedy}"
        )


def least_tokens(request: ModelRequest) -> int:
    """Fewer than any tokenizer counts: each word is a token or more."""
    texts = [request.system]
    # Replies are left out, since a chat template may drop their reasoning.
    for turn in request.turns:
        if not isinstance(turn, Reply):
            texts += [turn.text, *(result.content for result in turn.results)]
    return sum(min(WORD.subn("", text)[1], len(text) // MOST_CHARACTERS_PER_TOKEN) for text in texts)


@lru_cache(maxsize=256)
def _listed(provider: str, name: str) -> int | None:
    # The table takes a while to load, and only the worker needs it.
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(name, None, NAME_IN_TABLE.get(provider, provider), None)
    except LookupError:
        return None
    return model.context_window
