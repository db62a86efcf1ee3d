"""Gives each variable its key in the file. A new field of `Variables` gets one from its class and name."""

import re
from collections.abc import Container, Iterator
from typing import get_origin

from pydantic import BaseModel

from forgeai.configuration.catalog import Catalog, Kind, Setting

# A class such as `SandboxVariables` gives its fields the section `sandbox`, unless it is listed here.
SECTIONS = {"model": "models", "notice": "notices", "budget": "budgets", "limit": "limits"}
# Applied to the key that a field would have.
RENAMED = (
    (r"models\.model", "models.default"),
    (r"models\.(\w+)_model", r"models.\1"),
    (r"models\.fallback_models", "models.fallbacks"),
    (r"models\.max_model_calls", "limits.model_calls"),
    (r"sandbox\.slots", "limits.sandbox_slots"),
    (r"access\.writes_per_minute", "limits.writes_per_minute"),
    (r"access\.oidc_(\w+)", r"access.oidc.\1"),
    (r"audit\.old_audit_keys", "audit.old_keys"),
    (r"budgets\.run_(\w+)", r"budgets.\1"),
)
RELOADING = ("providers", "forges", "models", "budgets", "limits", "notices", "local_repo_roots")

# The variables that are no field.
SERVICES = {
    "providers.anthropic": {"key": "ANTHROPIC_API_KEY", "url": "ANTHROPIC_BASE_URL"},
    "providers.openai": {"key": "OPENAI_API_KEY", "url": "OPENAI_BASE_URL"},
    "providers.google": {"key": "GEMINI_API_KEY"},
    "providers.nvidia": {"key": "NVIDIA_API_KEY"},
    "providers.bedrock": {
        "region": "FORGEAI_BEDROCK_REGION",
        "url": "FORGEAI_BEDROCK_URL",
        "token": "AWS_BEARER_TOKEN_BEDROCK",
        "access_key_id": "AWS_ACCESS_KEY_ID",
        "secret_access_key": "AWS_SECRET_ACCESS_KEY",
        "session_token": "AWS_SESSION_TOKEN",
    },
    "providers.vertex": {
        "project": "FORGEAI_VERTEX_PROJECT",
        "region": "FORGEAI_VERTEX_REGION",
        "url": "FORGEAI_VERTEX_URL",
        "token": "FORGEAI_VERTEX_TOKEN",
    },
    "providers.azure": {"key": "AZURE_OPENAI_API_KEY", "url": "FORGEAI_AZURE_URL"},
    "providers.*": {"key": "FORGEAI_PROVIDER_*_KEY", "url": "FORGEAI_PROVIDER_*_URL"},
    "forges.github": {
        "token": "FORGEAI_GITHUB_TOKEN",
        "url": "FORGEAI_GITHUB_URL",
        "app_id": "FORGEAI_GITHUB_APP_ID",
        "app_key": "FORGEAI_GITHUB_APP_KEY",
    },
    "forges.forgejo": {"token": "FORGEAI_FORGEJO_TOKEN", "url": "FORGEAI_FORGEJO_URL"},
    "forges": {"signing_key": "FORGEAI_SIGNING_KEY"},
}
REMOTES = Setting(
    "FORGEAI_GIT_REMOTES", "forges.remotes", "list", secret=True, worker_only=True, reloads=True
)
# Another name of GEMINI_API_KEY. The file has one key for both.
GOOGLE_KEY = Setting("GOOGLE_API_KEY", "providers.google.key", secret=True, worker_only=True, reloads=True)
READ_BY_LIBRARIES = (
    Setting("AWS_PROFILE", "providers.bedrock.profile", worker_only=True, exported=True),
    Setting(
        "GOOGLE_APPLICATION_CREDENTIALS",
        "providers.vertex.credentials",
        "path",
        worker_only=True,
        exported=True,
    ),
    Setting("DOCKER_HOST", "sandbox.docker_host", worker_only=True, exported=True),
    Setting("DOCKER_CERT_PATH", "sandbox.docker_cert_path", "path", worker_only=True, exported=True),
)


def catalog_of(variables: type[BaseModel], worker_only: Container[str]) -> Catalog:
    services = [
        Setting(
            variable,
            f"{section}.{name}",
            secret=name not in ("url", "region", "project", "app_id"),
            worker_only=True,
            reloads=True,
        )
        for section, names in SERVICES.items()
        for name, variable in names.items()
    ]
    return Catalog(
        [*field_settings(variables, worker_only), GOOGLE_KEY, *services, REMOTES, *READ_BY_LIBRARIES]
    )


def field_settings(variables: type[BaseModel], worker_only: Container[str]) -> Iterator[Setting]:
    for name, field in variables.model_fields.items():
        variable, key = f"FORGEAI_{name.upper()}", key_of(name, variables)
        yield Setting(
            variable,
            key,
            kind_of(field.annotation),
            # The address of a mirror or a mail server may hold a password.
            secret=bool(re.search(r"SecretStr|Server\b", str(field.annotation))),
            worker_only=variable in worker_only,
            reloads=key.partition(".")[0] in RELOADING,
        )


def key_of(name: str, variables: type[BaseModel]) -> str:
    owner = next(base for base in reversed(variables.__mro__) if name in getattr(base, "model_fields", ()))
    topic = owner.__name__.removesuffix("Variables").lower()
    key = f"{SECTIONS.get(topic, topic)}.{name.removeprefix(f'{topic}_')}" if topic else name
    return next((found.expand(new) for old, new in RENAMED if (found := re.fullmatch(old, key))), key)


def kind_of(annotation: object) -> Kind:
    if get_origin(annotation) in (tuple, list):
        return "list"
    if get_origin(annotation) is dict:
        return "table"
    words = set(re.findall(r"\w+", str(annotation)))
    if "int" in words:
        return "whole"
    if words & {"float", "Decimal"}:
        return "number"
    return "path" if "Path" in words else "text"
