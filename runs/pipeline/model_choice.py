"""Which models serve a role in a run."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from runs.budgets.usage import last_model_of
from runs.core.events import add_event
from runs.core.model_defaults import ALL, CHAT, Defaults
from runs.core.models import Event, Run
from runs.options import current_options
from runs.options.model_options import ROLES
from runs.providers import Sampling, window_of
from runs.repos.models import Repository
from runs.repos.provider_limit import is_allowed, require_allowed

if TYPE_CHECKING:
    from runs.pipeline.context import RunContext

HELPERS = ("explorer", "summariser")

# Read once for as long as a worker holds the run.
held_defaults: "WeakKeyDictionary[RunContext, Defaults]" = WeakKeyDictionary()


def model_of(run: Run) -> str:
    """The run's own model, or the default where it has none that the repository's limit allows."""
    if run.model and (_keeps_to_one_model(run) or is_allowed(run.model, run.allowed_providers)):
        require_allowed(run.model, run.allowed_providers)
        return run.model
    return _defaults_now(run).model(_main_role(run))


def models_by_role(run: Run, model: str) -> dict[str, str]:
    """The roles that the settings give to another model than `model`, the run's own."""
    if _keeps_to_one_model(run):
        return {}
    defaults, is_chat = _defaults_now(run), run.kind == Run.Kind.CHAT
    return {
        role: default.model
        for role in (HELPERS if is_chat else ROLES)
        # Outside a chat, `model` is the default for all as it was when the run started.
        if (default := defaults.in_effect(role))
        and default.model != model
        and (is_chat or default.role != ALL)
    }


def models_for(run: Run, role: str) -> tuple[str, ...]:
    """The role's own model, then those to fall back on. Only where none is allowed, one that is not."""
    own = run.role_models.get(role, run.model)
    if _keeps_to_one_model(run):
        return (own,)
    models, allowed = [own, *current_options().models.fallbacks], run.allowed_providers
    if not is_allowed(own, allowed) and (
        default := _defaults_now(run).in_effect(_role_in_settings(run, role))
    ):
        models[0] = default.model
    return tuple(dict.fromkeys(model for model in models if is_allowed(model, allowed))) or (own,)


def admit(run: Run, role: str, model: str) -> None:
    """Every request to a model passes here first, with its run just locked and the limit read along."""
    require_allowed(model, run.allowed_providers)
    if not is_allowed(own := run.role_models.get(role, run.model), run.allowed_providers):
        run.role_models[role] = model
        run.save(update_fields=["role_models"])
        note = (
            f"This repository's limit on providers now rules out {own}, so the {role} goes on with {model}."
        )
        add_event(run, Event.Kind.NOTE, note, role=role, model=own, fallback=model)


def sampling_for(context: "RunContext", role: str, model: str) -> Sampling:
    if context not in held_defaults:
        held_defaults[context] = Defaults.in_worker(context.repository)
    return Sampling(**held_defaults[context].sampling(_role_in_settings(context.run, role), model))


def context_window(run: Run, role: str) -> int:
    """In tokens: that of the role's own model, or the smaller one of a fallback that stands in for it."""
    own, *fallbacks = models_for(run, role)
    serving = last_model_of(run.pk, role) if fallbacks else None
    return min(window_of_model(model) for model in (own, *fallbacks) if model in (own, serving))


def window_of_model(model: str) -> int:
    options = current_options()
    return window_of(model, options.endpoints, options.models.windows)


def _keeps_to_one_model(run: Run) -> bool:
    """Whoever names a model may want the code to go nowhere else, and an eval measures one model."""
    return run.model_is_chosen or run.is_scripted or run.kind in (Run.Kind.EVAL, Run.Kind.CHECK)


def _defaults_now(run: Run) -> Defaults:
    return Defaults.in_worker(Repository.objects.get(pk=run.repository_id))


def _main_role(run: Run) -> str:
    roles: dict[str, str] = {Run.Kind.CHAT: CHAT, Run.Kind.MEMORY: "summariser"}
    return roles.get(run.kind, ALL)


def _role_in_settings(run: Run, role: str) -> str:
    return CHAT if run.kind == Run.Kind.CHAT and role not in HELPERS else role
