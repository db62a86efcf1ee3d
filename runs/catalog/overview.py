"""For each role: what is set, what is in effect, and where that comes from."""

from dataclasses import dataclass

from runs.audit.actors import Actor, Role
from runs.core.model_defaults import DEFAULT_ROLES, Default, Defaults, Source, providers_of
from runs.core.permissions import require_role
from runs.core.selectors import get_repository, live_workers
from runs.repos.provider_limit import is_allowed


@dataclass(frozen=True)
class RoleOverview:
    role: str
    # What an admin has set in this scope.
    own: Default | None
    in_effect: Default | None
    # Those that would come first, were it not for the limit.
    passed_over: list[str]


@dataclass(frozen=True)
class Overview:
    roles: list[RoleOverview]
    fallbacks: list[str]
    fallbacks_passed_over: list[str]
    # None is no limit.
    allowed_providers: list[str] | None
    # Those that a live worker has set up.
    providers: list[str]


def overview(repository_id: int | None, *, actor: Actor) -> Overview:
    """None stands for the installation."""
    repository = None if repository_id is None else get_repository(actor, repository_id)
    require_role(actor, Role.ADMIN, "see the model settings")
    workers = live_workers()
    defaults = Defaults.as_workers_say(repository, workers)
    scope = Source.REPOSITORY if repository else Source.INSTALLATION

    def of_role(role: str) -> RoleOverview:
        candidates, in_effect = defaults.candidates(role), defaults.in_effect(role)
        before = candidates[: candidates.index(in_effect)] if in_effect else candidates
        passed_over = list(dict.fromkeys(each.model for each in before))
        return RoleOverview(role, defaults.entries.get((scope, role)), in_effect, passed_over)

    fallbacks = workers[0].fallback_models if workers else []
    return Overview(
        roles=[of_role(role) for role in DEFAULT_ROLES],
        fallbacks=[model for model in fallbacks if is_allowed(model, defaults.allowed)],
        fallbacks_passed_over=[model for model in fallbacks if not is_allowed(model, defaults.allowed)],
        allowed_providers=list(defaults.allowed) or None,
        providers=providers_of(workers),
    )
