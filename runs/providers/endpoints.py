"""Where models are served, read from the environment. A new provider is a row here, not an adapter."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from policy.errors import UserError

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "NVIDIA_API_KEY")

GOOGLE_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
NVIDIA_URL = "https://integrate.api.nvidia.com/v1"

# In order of preference. Each has a published price, or a run's cost cap could not hold.
DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-5", "openai": "gpt-6.2-sol", "google": "gemini-3.8-flash"}

SETUP = {
    "anthropic": "Set ANTHROPIC_API_KEY",
    "openai": "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server,",
    "google": "Set GEMINI_API_KEY",
    "nvidia": "Set NVIDIA_API_KEY",
}

MODEL_SPEC = re.compile(r"([a-z][a-z0-9_-]{0,39}):([!-~]{1,150})")
VISIBLE_ASCII = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Endpoint:
    name: str
    protocol: Literal["anthropic", "responses", "chat"]
    # None is the address of the protocol's own vendor.
    base_url: str | None
    api_key: str = field(repr=False)
    key_variable: str
    url_variable: str = ""
    # OpenAI's own models refuse `max_tokens`; many compatible servers know nothing else.
    output_limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    # Gemini refuses a history in which a call has no thought signature.
    signs_calls: bool = False
    idle_seconds: float = 300
    attempts: int = 4
    backoff_seconds: float = 1


def endpoints_from(environment: Mapping[str, str]) -> dict[str, Endpoint]:
    """The providers that these variables configure. An empty variable counts as unset."""
    keys = {variable: _read_key(environment, variable) for variable in KEY_VARIABLES}
    found = []

    anthropic_url = _read_url(environment, "ANTHROPIC_BASE_URL")
    if key := keys["ANTHROPIC_API_KEY"]:
        # The adapter adds /v1 itself, and people paste the address with and without it.
        root = anthropic_url.removesuffix("/v1") if anthropic_url else None
        found.append(Endpoint("anthropic", "anthropic", root, key, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"))

    if openai_url := _read_url(environment, "OPENAI_BASE_URL"):
        found.append(_compatible_endpoint(openai_url, keys["OPENAI_API_KEY"]))
    elif key := keys["OPENAI_API_KEY"]:
        found.append(Endpoint("openai", "responses", None, key, "OPENAI_API_KEY"))

    google_variable = "GEMINI_API_KEY" if keys["GEMINI_API_KEY"] else "GOOGLE_API_KEY"
    if key := keys[google_variable]:
        found.append(Endpoint("google", "chat", GOOGLE_URL, key, google_variable, signs_calls=True))

    if key := keys["NVIDIA_API_KEY"]:
        found.append(Endpoint("nvidia", "chat", NVIDIA_URL, key, "NVIDIA_API_KEY"))

    return {endpoint.name: endpoint for endpoint in found}


def default_model(endpoints: Mapping[str, Endpoint]) -> str | None:
    for provider, model in DEFAULT_MODELS.items():
        endpoint = endpoints.get(provider)
        # Nothing tells which models somebody's own compatible server has.
        if endpoint and not (provider == "openai" and endpoint.protocol == "chat"):
            return f"{provider}:{model}"
    return None


def split_model(spec: str) -> tuple[str, str]:
    match = MODEL_SPEC.fullmatch(spec.strip())
    if not match:
        # The value is not repeated: it may be a key pasted into the wrong place.
        raise UserError(
            "Write the model as provider:model, with no spaces, "
            f"for example anthropic:{DEFAULT_MODELS['anthropic']}."
        )
    return match[1], match[2]


def endpoint_of(provider: str, endpoints: Mapping[str, Endpoint]) -> Endpoint:
    if provider in endpoints:
        return endpoints[provider]
    if provider in SETUP:
        raise UserError(f"The provider {provider} is not configured. {SETUP[provider]} and restart ForgeAI.")
    if provider == "ollama":
        raise UserError(
            "ForgeAI has no adapter for Ollama's own API. Set OPENAI_BASE_URL to Ollama's address with /v1 "
            "at the end and use openai:MODEL. Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more, "
            "because it cuts longer prompts without saying so."
        )
    known = ", ".join(sorted({*SETUP, *endpoints}))
    raise UserError(f"There is no provider named {provider}. Use one of: {known}.")


def _compatible_endpoint(url: str, key: str) -> Endpoint:
    host = urlsplit(url).hostname or ""
    serves_openai_models = host.endswith((".openai.com", ".openai.azure.com"))
    return Endpoint(
        "openai",
        "chat",
        url,
        key,
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        output_limit_field="max_completion_tokens" if serves_openai_models else "max_tokens",
        signs_calls=host == urlsplit(GOOGLE_URL).hostname,
    )


def _read_key(environment: Mapping[str, str], variable: str) -> str:
    key = environment.get(variable, "").strip()
    # HTTP libraries quote a header that they cannot send in their error.
    if key and not VISIBLE_ASCII.fullmatch(key):
        raise UserError(f"{variable} holds a space or a character that no key has. Copy the key again.")
    return key


def _read_url(environment: Mapping[str, str], variable: str) -> str | None:
    url = environment.get(variable, "").strip()
    if not url:
        return None
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not VISIBLE_ASCII.fullmatch(url) or any(mark in url for mark in "@?#\\"):
        raise UserError(
            f"{variable} must be an http:// or https:// address with no user name, password or query, "
            "such as http://127.0.0.1:8000/v1."
        )
    return url.rstrip("/")
