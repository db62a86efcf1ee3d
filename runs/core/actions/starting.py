import hashlib
from collections.abc import Sequence
from decimal import Decimal

from django.db import transaction

from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.budgets.caps import default_run_cap, new_budget
from runs.budgets.models import DEFAULT_COST_USD
from runs.core.actions.inputs import MAX_TASK, checked_cost, checked_text
from runs.core.actions.repositories import save_connection
from runs.core.actions.roles import checked_role
from runs.core.attachments import Upload, checked_attachments
from runs.core.errors import ForbiddenError
from runs.core.events import add_event
from runs.core.jobs import ask_worker
from runs.core.model_defaults import NO_MODEL as NO_MODEL
from runs.core.model_defaults import usable_model as usable_model
from runs.core.models import SAMPLE_MODEL, Attachment, Event, Job, Run
from runs.core.permissions import require_role
from runs.core.queue import wake_worker_for_run
from runs.core.selectors import get_repository
from runs.core.states import State
from runs.core.terms import AgentTerms, Terms
from runs.core.typed_text import redact_typed
from runs.repos.models import Grant, Repository
from sandbox.workspace import check_branch_name

SAMPLE_TASK = (
    "Splitting a bill loses cents\n\n"
    "split_bill(1000, 3) gives [333, 333, 333], which adds up to 999. The shares must add up to the total "
    "and differ by at most one cent."
)


def start_run(
    repository_id: int,
    task: str,
    *,
    base: str = "",
    model: str = "",
    plan_approval: bool = False,
    max_cost_usd: Decimal | float | None = None,
    attachments: Sequence[Upload] = (),
    role: str = "",
    agent: AgentTerms | None = None,
    plan_file: str = "",
    actor: Actor,
) -> Run:
    """`runs.plans.starting.start_run` takes an agent's name, and checks a plan's path."""
    model = model.strip() or (agent.model if agent else "")
    repository = get_repository(actor, repository_id)
    require_requester(actor)
    task = checked_text(task, "task", MAX_TASK, required=True, remedy="Shorten it, and attach logs as files.")
    if base := checked_text(base, "base branch", 255):
        check_branch_name(base)
    chosen = checked_role(checked_text(role, "role", 32), repository, task, base=base)
    return create_run(
        repository,
        task,
        base=base,
        model=usable_model(checked_text(model, "model", 200), repository),
        model_is_chosen=bool(model.strip()),
        plan_approval=plan_approval,
        max_cost_usd=checked_cost(max_cost_usd) or default_run_cap(),
        attachments=checked_attachments(attachments),
        kind=Run.Kind.ANSWER if chosen.only_answers else Run.Kind.CHANGE,
        role=chosen.stored,
        agent=agent,
        plan_file=plan_file,
        actor=actor,
    )


def start_sample_run(*, actor: Actor) -> Run:
    """A real run on the bundled repository, with a scripted model in place of a hosted one."""
    user_id = require_requester(actor)
    if actor.only_repositories is not None:
        raise ForbiddenError("This token is limited to other repositories. Use one with no such limit.")
    facts = ask_worker(Job.Kind.CREATE_SAMPLE)
    with transaction.atomic():
        known = Repository.objects.filter(source=facts["source"]).first()
        repository = known or save_connection(facts, {}, actor=actor)
        Grant.objects.get_or_create(user_id=user_id, repository=repository)
        return create_run(repository, SAMPLE_TASK, model=SAMPLE_MODEL, model_is_chosen=True, actor=actor)


def check_setup(repository_id: int, *, actor: Actor) -> Run:
    """Installs and tests the default branch, with no model, and reports what to fix."""
    return create_run(
        get_repository(actor, repository_id), "Check set-up", model="", kind=Run.Kind.CHECK, actor=actor
    )


def require_requester(actor: Actor) -> int:
    require_role(actor, Role.OPERATOR, "start a run")
    if actor.user_id is None:
        raise ForbiddenError("A run needs an owner. Start it as a user.")
    return actor.user_id


@transaction.atomic
def create_run(
    repository: Repository,
    task: str,
    *,
    base: str = "",
    model: str,
    model_is_chosen: bool = False,
    kind: Run.Kind = Run.Kind.CHANGE,
    plan_approval: bool = False,
    max_cost_usd: Decimal = DEFAULT_COST_USD,
    attachments: Sequence[Attachment] = (),
    role: str = "",
    agent: AgentTerms | None = None,
    plan_file: str = "",
    actor: Actor,
) -> Run:
    run = Run.objects.create(
        kind=kind,
        role=role,
        terms=Terms(agent=agent, plan_file=plan_file).model_dump(mode="json", exclude_defaults=True),
        repository=repository,
        owner_id=require_requester(actor),
        budget=new_budget(max_cost_usd),
        task=redact_typed(task),
        base=base,
        model=model,
        model_is_chosen=model_is_chosen,
        plan_approval=kind != Run.Kind.ANSWER and (plan_approval or repository.plan_approval),
    )
    add_event(run, Event.Kind.STATE, State.QUEUED.label, state=State.QUEUED.value, reason="")
    attach(run, attachments, actor)
    audit.record(
        "run.started",
        actor=actor,
        target=str(run),
        run_id=run.pk,
        kind=kind.value,
        repository=repository.name,
        model=model,
        max_cost_usd=float(max_cost_usd),
        **({"role": role} if role else {}),
        **({"agent": agent.model_dump(include={"name", "origin", "digest"})} if agent else {}),
        **({"plan_file": plan_file} if plan_file else {}),
        **({"attachments": [fingerprint(attachment) for attachment in attachments]} if attachments else {}),
    )
    wake_worker_for_run(run.pk)
    return run


def attach(run: Run, attachments: Sequence[Attachment], actor: Actor) -> None:
    for attachment in attachments:
        attachment.run = run
        attachment.save()
    if names := ", ".join(attachment.name for attachment in attachments):
        text = f"{actor.name} attached {names}"
        add_event(run, Event.Kind.DECISION, text, actor=actor.name, action="run.started", comment="")


def fingerprint(attachment: Attachment) -> dict[str, str]:
    digest = hashlib.sha256(attachment.content).hexdigest()
    return {"name": attachment.name, "media_type": attachment.media_type, "sha256": digest}
