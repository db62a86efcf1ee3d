"""Reads, each limited to what the actor may see."""

from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from runs.audit.actors import Actor, Role
from runs.audit.models import AuditEntry
from runs.core.errors import NotFoundError
from runs.core.events import PLAN_EDITED
from runs.core.models import Attachment, CommandRequest, Event, Question, Run, Worker
from runs.core.permissions import permitted_repositories, require_role
from runs.core.states import State
from runs.repos.models import Repository

WORKER_SILENCE = timedelta(seconds=30)


def visible_repositories(actor: Actor) -> QuerySet[Repository]:
    return permitted_repositories(actor)


def get_repository(actor: Actor, repository_id: int) -> Repository:
    repository = visible_repositories(actor).filter(pk=repository_id).first()
    if repository is None:
        raise NotFoundError(f"There is no repository {repository_id} that you have access to.")
    return repository


def visible_runs(actor: Actor) -> QuerySet[Run]:
    """Never a chat, which is private and has actions of its own."""
    runs = Run.objects.exclude(kind=Run.Kind.CHAT)
    if not actor.is_at_least(Role.ADMIN) or actor.only_repositories is not None:
        runs = runs.filter(repository__in=visible_repositories(actor))
    return (
        runs.select_related("repository", "owner", "budget", "revision")
        .defer("evidence", "projects", "setup_report", "output", "revision__diff", "revision__evidence")
        .order_by("-id")
    )


def get_run(actor: Actor, run_id: int) -> Run:
    try:
        # Not `first`: ordering by this many columns' names costs a third of the query.
        return visible_runs(actor).get(pk=run_id)
    except Run.DoesNotExist:
        if is_own_chat(actor, run_id):
            raise NotFoundError(f"Number {run_id} is a chat, not a run. It is at /chats/{run_id}.") from None
        raise NotFoundError(f"There is no run {run_id} that you have access to.") from None


def is_own_chat(actor: Actor, run_id: int) -> bool:
    """An admin can read everybody's."""
    chats = Run.objects.filter(pk=run_id, kind=Run.Kind.CHAT, repository__in=visible_repositories(actor))
    return (chats if actor.is_at_least(Role.ADMIN) else chats.filter(owner=actor.user_id or 0)).exists()


def events_after(run: Run, number: int = 0) -> QuerySet[Event]:
    return Event.objects.filter(run=run, number__gt=number).order_by("number")


def pending_command(run: Run) -> CommandRequest | None:
    if run.state != State.AWAITING_INPUT:
        return None
    return CommandRequest.objects.filter(run=run, granted__isnull=True).first()


def pending_question(run: Run) -> Question | None:
    if run.state != State.AWAITING_INPUT:
        return None
    return Question.objects.filter(run=run, answered_by="").order_by("id").first()


def listed_attachments(run: Run) -> QuerySet[Attachment]:
    """Each with its `size`, and without its content."""
    return run.attachments.defer("content").annotate(size=Length("content")).order_by("id")


def get_attachment(actor: Actor, run_id: int, attachment_id: int) -> Attachment:
    attachment = get_run(actor, run_id).attachments.filter(pk=attachment_id).first()
    if attachment is None:
        raise NotFoundError(f"Run {run_id} has no attachment {attachment_id}.")
    return attachment


def audit_entries(actor: Actor) -> QuerySet[AuditEntry]:
    require_role(actor, Role.ADMIN, "read the audit log")
    return AuditEntry.objects.order_by("-id")


def live_workers() -> list[Worker]:
    return list(Worker.objects.filter(seen_at__gte=timezone.now() - WORKER_SILENCE).order_by("-seen_at"))


def plan_editor(run: Run) -> str:
    """Who changed the planner's words, if anyone did."""
    edits = run.events.filter(kind=Event.Kind.DECISION, data__action=PLAN_EDITED)
    edit = edits.first() if run.plan_approval else None
    return edit.data["actor"] if edit else ""
