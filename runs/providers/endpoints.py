"""Where models are served, read from the environment. A new provider is a row here, not an adapter."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from policy.errors import TO_APPLY, UserError
from runs.providers.ollama_host import ollama_url

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "NVIDIA_API_KEY")
AWS_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
CLOUD_KEY_VARIABLES = (
    *AWS_KEY_VARIABLES,
    "AWS_BEARER_TOKEN_BEDROCK",
    "FORGEAI_VERTEX_TOKEN",
    "AZURE_OPENAI_API_KEY",
)
CLOUD_VARIABLES = (
    "FORGEAI_BEDROCK_REGION",
    "FORGEAI_BEDROCK_URL",
    "FORGEAI_VERTEX_PROJECT",
    "FORGEAI_VERTEX_REGION",
    "FORGEAI_VERTEX_URL",
    "FORGEAI_AZURE_URL",
)
NAMED_SERVER = re.compile(r"FORGEAI_PROVIDER_(.*)_(URL|KEY)")

OLLAMA = "ollama"
OLLAMA_URL, OLLAMA_KEY = "FORGEAI_PROVIDER_OLLAMA_URL", "FORGEAI_PROVIDER_OLLAMA_KEY"
GOOGLE_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
NVIDIA_URL = "https://integrate.api.nvidia.com/v1"

# In order of preference. Each has a published price, or a run's cost cap could not hold.
DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-5", "openai": "gpt-6.2-sol", "google": "gemini-3.8-flash"}

SETUP = {
    "anthropic": "Set ANTHROPIC_API_KEY",
    "openai": "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server,",
    "google": "Set GEMINI_API_KEY",
    "nvidia": "Set NVIDIA_API_KEY",
    "bedrock": "Set FORGEAI_BEDROCK_REGION",
    "vertex": "Set FORGEAI_VERTEX_PROJECT",
    "azure": "Set FORGEAI_AZURE_URL and AZURE_OPENAI_API_KEY",
    OLLAMA: "Set OLLAMA_HOST, which is 127.0.0.1:11434 for Ollama on the worker's machine",
}
RESERVED_NAMES = (*(name for name in SETUP if name != OLLAMA), "scripted")

MODEL_SPEC = re.compile(r"([a-z][a-z0-9_-]{0,39}):([!-~]{1,150})")
VISIBLE_ASCII = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Endpoint:
    name: str
    protocol: Literal["anthropic", "responses", "chat", "ollama"]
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
    # Calls at once, in one worker.
    most_calls: int = 64
    # Whose client reaches it, where that is not the protocol's own.
    cloud: Literal["bedrock", "vertex", "azure"] | None = None
    region: str = ""
    project: str = ""
    # The values of AWS_KEY_VARIABLES, or nothing.
    aws_keys: tuple[str, ...] = field(default=(), repr=False)


def endpoints_from(environment: Mapping[str, str], models: Iterable[str] = ()) -> dict[str, Endpoint]:
    """The providers that these variables configure. An empty variable counts as unset.

    Ollama needs no variable where one of the `models` in the settings names it.
    """
    keys = {variable: _read_key(environment, variable) for variable in KEY_VARIABLES}
    found = []

    anthropic_url = _read_url(environment, "ANTHROPIC_BASE_URL")
    if key := keys["ANTHROPIC_API_KEY"]:
        # The adapter adds /v1 itself, and people paste the address with and without it.
        root = anthropic_url.removesuffix("/v1") if anthropic_url else None
        found.append(Endpoint("anthropic", "anthropic", root, key, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"))

    if openai_url := _read_url(environment, "OPENAI_BASE_URL"):
        found.append(
            _compatible_endpoint(
                "openai", openai_url, keys["OPENAI_API_KEY"], "OPENAI_API_KEY", "OPENAI_BASE_URL"
            )
        )
    elif key := keys["OPENAI_API_KEY"]:
        found.append(Endpoint("openai", "responses", None, key, "OPENAI_API_KEY"))

    google_variable = "GEMINI_API_KEY" if keys["GEMINI_API_KEY"] else "GOOGLE_API_KEY"
    if key := keys[google_variable]:
        found.append(Endpoint("google", "chat", GOOGLE_URL, key, google_variable, signs_calls=True))

    if key := keys["NVIDIA_API_KEY"]:
        found.append(Endpoint("nvidia", "chat", NVIDIA_URL, key, "NVIDIA_API_KEY"))

    if ollama := _ollama(environment, models):
        found.append(ollama)

    clouds = filter(None, (_bedrock(environment), _vertex(environment), _azure(environment)))
    return {endpoint.name: endpoint for endpoint in (*found, *clouds, *_named_servers(environment))}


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


def is_model_name(name: str) -> bool:
    return bool(MODEL_SPEC.fullmatch(f"provider:{name}"))


def endpoint_of(provider: str, endpoints: Mapping[str, Endpoint]) -> Endpoint:
    if provider in endpoints:
        return endpoints[provider]
    if provider in SETUP:
        raise UserError(f"The provider {provider} is not configured. {SETUP[provider]}. {TO_APPLY}")
    known = ", ".join(sorted({*SETUP, *endpoints}))
    raise UserError(
        f"There is no provider named {provider}. Use one of: {known}. For a server of your own, "
        f"set FORGEAI_PROVIDER_{provider.upper().replace('-', '_')}_URL. {TO_APPLY}"
    )


def ollama_host_fault(environment: Mapping[str, str]) -> str:
    """Why OLLAMA_HOST cannot be used, or nothing."""
    try:
        ollama_url(environment.get("OLLAMA_HOST", ""), "OLLAMA_HOST")
    except UserError as error:
        return str(error)
    return ""


def _ollama(environment: Mapping[str, str], models: Iterable[str]) -> Endpoint | None:
    # Ours comes first: OLLAMA_HOST also tells the server where to listen.
    given = [name for name in (OLLAMA_URL, "OLLAMA_HOST") if environment.get(name, "").strip()]
    key = _read_key(environment, OLLAMA_KEY)
    is_asked_for = OLLAMA_URL in given or key or any(spec.strip().startswith(f"{OLLAMA}:") for spec in models)
    # OLLAMA_HOST may be set for another program, so a fault in it stops only those who want Ollama.
    if not is_asked_for and (not given or ollama_host_fault(environment)):
        return None
    variable = given[0] if given else "OLLAMA_HOST"
    url = ollama_url(environment.get(variable, ""), variable)
    # It says nothing while it loads a model, reads a prompt, or answers the calls that came before.
    return Endpoint(OLLAMA, "ollama", url, key, OLLAMA_KEY, variable, idle_seconds=900, most_calls=4)


# A cloud is switched on only by a variable of ours: its own are often set for other purposes.
def _bedrock(environment: Mapping[str, str]) -> Endpoint | None:
    if not (region := _read_name(environment, "FORGEAI_BEDROCK_REGION", "us-east-1")):
        return None
    url = _read_url(environment, "FORGEAI_BEDROCK_URL") or f"https://bedrock-runtime.{region}.amazonaws.com"
    token = _read_key(environment, "AWS_BEARER_TOKEN_BEDROCK")
    keys = () if token else tuple(_read_key(environment, variable) for variable in AWS_KEY_VARIABLES)
    if any(keys) and not all(keys[:2]):
        raise UserError("For Bedrock, set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither.")
    source = (
        "AWS_BEARER_TOKEN_BEDROCK"
        if token
        else "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (or AWS_PROFILE)"
    )
    return Endpoint(
        "bedrock",
        "anthropic",
        url,
        token,
        source,
        "FORGEAI_BEDROCK_REGION",
        cloud="bedrock",
        region=region,
        aws_keys=keys,
    )


def _vertex(environment: Mapping[str, str]) -> Endpoint | None:
    if not (project := _read_name(environment, "FORGEAI_VERTEX_PROJECT", "my-project")):
        return None
    region = _read_name(environment, "FORGEAI_VERTEX_REGION", "us-east5") or "global"
    host = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}.get(
        region, f"{region}-aiplatform"
    )
    url = _read_url(environment, "FORGEAI_VERTEX_URL") or f"https://{host}.googleapis.com/v1"
    token = _read_key(environment, "FORGEAI_VERTEX_TOKEN")
    source = "FORGEAI_VERTEX_TOKEN" if token else "GOOGLE_APPLICATION_CREDENTIALS"
    return Endpoint(
        "vertex",
        "anthropic",
        url,
        token,
        source,
        "FORGEAI_VERTEX_REGION",
        cloud="vertex",
        region=region,
        project=project,
    )


def _azure(environment: Mapping[str, str]) -> Endpoint | None:
    if not (url := _read_url(environment, "FORGEAI_AZURE_URL")):
        return None
    if not (key := _read_key(environment, "AZURE_OPENAI_API_KEY")):
        raise UserError("FORGEAI_AZURE_URL needs the resource's key. Set AZURE_OPENAI_API_KEY.")
    root = url.removesuffix("/v1").removesuffix("/openai")
    return Endpoint(
        "azure", "responses", root, key, "AZURE_OPENAI_API_KEY", "FORGEAI_AZURE_URL", cloud="azure"
    )


def _named_servers(environment: Mapping[str, str]) -> Iterator[Endpoint]:
    matches = [NAMED_SERVER.fullmatch(name) for name, value in environment.items() if value.strip()]
    for word in sorted({match[1] for match in matches if match} - {OLLAMA.upper()}):
        url_variable, key_variable = f"FORGEAI_PROVIDER_{word}_URL", f"FORGEAI_PROVIDER_{word}_KEY"
        if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,39}", word) or word.lower() in RESERVED_NAMES:
            raise UserError(
                f"{url_variable}: name the server with up to 40 capitals, digits and underscores, "
                f"and not as one of {', '.join(RESERVED_NAMES)}."
            )
        if not (url := _read_url(environment, url_variable)):
            raise UserError(f"{key_variable} belongs to no server. Set {url_variable}.")
        key = _read_key(environment, key_variable)
        yield _compatible_endpoint(word.lower(), url, key, key_variable, url_variable)


def _compatible_endpoint(name: str, url: str, key: str, key_variable: str, url_variable: str) -> Endpoint:
    host = urlsplit(url).hostname or ""
    serves_openai_models = host.endswith((".openai.com", ".openai.azure.com"))
    return Endpoint(
        name,
        "chat",
        url,
        key,
        key_variable,
        url_variable,
        output_limit_field="max_completion_tokens" if serves_openai_models else "max_tokens",
        signs_calls=host == urlsplit(GOOGLE_URL).hostname,
    )


def _read_name(environment: Mapping[str, str], variable: str, example: str) -> str:
    name = environment.get(variable, "").strip()
    # It becomes part of an address.
    if name and not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,62}", name):
        raise UserError(f"{variable} must hold only small letters, digits and hyphens, as in {example}.")
    return name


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
