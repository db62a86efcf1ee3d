"""The form that sets a model and its sampling options for each role."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from runs.catalog.overview import Overview, RoleOverview
from runs.core.model_defaults import ALL, DEFAULT_ROLES, Default, Source
from runs.providers import Sampling, sampling_options_of

SCOPES = {Source.REPOSITORY: "this repository", Source.INSTALLATION: "the installation"}


@dataclass(frozen=True)
class RoleRow:
    about: RoleOverview
    label: str
    model: str
    # By name, each that the model takes or that is filled in.
    options: dict[str, str]
    origin: str
    lacks_provider: bool

    @property
    def has_options_set(self) -> bool:
        return any(self.options.values())


def role_rows(overview: Overview, typed: QueryDict) -> list[RoleRow]:
    """`typed` is what was posted, which a refusal shows again."""
    return [role_row(about, overview.providers, typed) for about in overview.roles]


def role_row(about: RoleOverview, providers: list[str], typed: QueryDict) -> RoleRow:
    role, own, effect = about.role, about.own, about.in_effect
    stored = own.sampling if own else {}
    taken = sampling_options_of(own.model) if own else ()
    values = {name: str(typed.get(f"{role}.{name}", stored.get(name, ""))) for name in Sampling.model_fields}
    return RoleRow(
        about,
        label="All roles" if role == ALL else role.capitalize(),
        model=str(typed.get(role, own.model if own else "")),
        options={name: value for name, value in values.items() if value or name in taken},
        origin=origin_of(effect) if effect else "",
        lacks_provider=bool(effect and providers and effect.model.partition(":")[0] not in providers),
    )


def origin_of(default: Default) -> str:
    is_for_all = default.role == ALL
    if default.source in SCOPES:
        return f"{SCOPES[default.source]}'s default for {'all roles' if is_for_all else default.role}"
    return "the worker's FORGEAI_MODEL or key" if is_for_all else f"FORGEAI_{default.role.upper()}_MODEL"


def typed_defaults(typed: QueryDict) -> dict[str, dict[str, Any] | None]:
    """Emptying a model removes its options too."""

    def field(name: str) -> str:
        return str(typed.get(name, "")).strip()

    def default(role: str) -> dict[str, Any]:
        sampling = {name: field(f"{role}.{name}") or None for name in Sampling.model_fields}
        return {"model": field(role), "sampling": sampling}

    return {role: default(role) if field(role) else None for role in DEFAULT_ROLES if role in typed}
