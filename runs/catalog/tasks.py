"""Starting and cancelling pulls and tests."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.catalog.models import ACTIVE, ModelTask
from runs.catalog.names import checked_model, checked_pull
from runs.core.errors import ConflictError, ForbiddenError, NotFoundError
from runs.core.model_defaults import require_provider
from runs.core.permissions import require_role
from runs.core.selectors import live_workers

MOST_AT_ONCE = 4
# The audit log has the older ones.
MOST_KEPT = 100


def visible_tasks(actor: Actor) -> QuerySet[ModelTask]:
    require_role(actor, Role.ADMIN, "see pulls and tests of models")
    return ModelTask.objects.order_by("-pk")


def get_task(actor: Actor, task_id: int) -> ModelTask:
    if task := visible_tasks(actor).filter(pk=task_id).first():
        return task
    raise NotFoundError(f"There is no pull or test {task_id}.")


def start_pull(name: str, *, actor: Actor) -> ModelTask:
    require_role(actor, Role.ADMIN, "pull a model")
    return start(ModelTask.Kind.PULL, checked_pull(name), actor)


def start_test(model: str, *, actor: Actor) -> ModelTask:
    require_role(actor, Role.ADMIN, "test a model")
    return start(ModelTask.Kind.TEST, checked_model(model), actor)


@transaction.atomic
def start(kind: ModelTask.Kind, model: str, actor: Actor) -> ModelTask:
    if actor.user_id is None:
        raise ForbiddenError(f"A {kind} needs an owner. Start it as a user.")
    if workers := live_workers():
        require_provider(model, workers)
    if ModelTask.objects.filter(kind=kind, status__in=ACTIVE).count() >= MOST_AT_ONCE:
        raise ConflictError(f"{MOST_AT_ONCE} {kind}s are under way already. Wait for one, or cancel it.")
    try:
        task = ModelTask.objects.create(kind=kind, model=model, owner_id=actor.user_id)
    except IntegrityError:
        raise ConflictError(f"A {kind} of {model} is under way already. Wait for it, or cancel it.") from None
    ModelTask.objects.filter(pk__lte=task.pk - MOST_KEPT).exclude(status__in=ACTIVE).delete()
    audit.record(f"model.{kind}_started", actor=actor, target=model, task_id=task.pk)
    return task


@transaction.atomic
def cancel_task(task_id: int, *, actor: Actor) -> ModelTask:
    """Needs no worker. One that holds the task sees its lease gone, and hangs up."""
    task = get_task(actor, task_id)
    active = ModelTask.objects.filter(pk=task.pk, status__in=ACTIVE)
    if not active.update(status=ModelTask.Status.CANCELLED, lease="", message=""):
        raise ConflictError(f"The {task} has ended already.")
    audit.record(f"model.{task.kind}_cancelled", actor=actor, target=task.model, task_id=task.pk)
    return get_task(actor, task_id)
