"""What a person decides about a run. The row lock makes racing decisions take turns, so one wins."""

from decimal import Decimal
from typing import Any

from django.db import transaction

from policy import UserError, printable_path
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.budgets import caps
from runs.core.actions.inputs import MAX_COMMENT, MAX_PLAN, checked_cost, checked_text
from runs.core.approvals import HAS_APPROVED, standing
from runs.core.errors import ConflictError, ForbiddenError
from runs.core.events import PLAN_EDITED as PLAN_EDITED
from runs.core.events import add_event
from runs.core.models import Approval, Event, Revision, Run
from runs.core.permissions import may_steer, require_decider
from runs.core.selectors import get_run, pending_command
from runs.core.states import AWAITING_DECISION, ENDED, State
from runs.core.transitions import lock_run, move
from runs.core.typed_text import redact_typed

MAX_OVERRIDE_REASON = 2_000


@transaction.atomic
def approve(
    run_id: int, *, commit: str, revision: int | None = None, override_reason: str = "", actor: Actor
) -> Run:
    """The one way into `publishing`, which the last approval that is due takes."""
    run = lock_to_decide(run_id, actor)
    require_state(run, {State.AWAITING_PUBLISH_APPROVAL}, "approved")
    current = require_current(run, commit, "approve", number=revision)
    assert actor.user_id is not None
    rules = standing(run, actor)
    if rules.refusal:
        raise (ConflictError if rules.refusal == HAS_APPROVED else ForbiddenError)(rules.refusal)
    if not current.is_publishable:
        raise UserError(
            "This change holds a secret, so it cannot be published. Ask for changes or reject it."
        )
    require_paths_still_writable(run, current)
    override_reason = checked_comment(override_reason, "reason", MAX_OVERRIDE_REASON)
    if current.approvals.filter(approver_id=actor.user_id).exists():
        # It has become enough since, as when an admin relaxes the rule.
        words = f"confirmed their approval of commit {current.commit[:12]}"
        record_decision(run, "run.approval_confirmed", words, override_reason, actor, commit=current.commit)
        move(run, State.PUBLISHING)
        return run
    if current.needs_override and not override_reason:
        fault = "weakens tests" if current.verdict in ("proven", "passing") else f"is {current.verdict}"
        raise UserError(f"This change {fault}. To publish it anyway, say why in override_reason.")

    Approval.objects.create(revision=current, approver_id=actor.user_id, override_reason=override_reason)
    record_decision(
        run,
        "run.approved",
        f"approved commit {current.commit[:12]}" + ("" if rules.publishes else "; one more approval is due"),
        override_reason,
        actor,
        commit=current.commit,
        revision=current.number,
        verdict=current.verdict,
        branch=current.branch,
        approvals_needed=rules.needed,
    )
    if rules.publishes:
        move(run, State.PUBLISHING)
    return run


@transaction.atomic
def reject(
    run_id: int, *, comment: str = "", revision: int | None = None, stage: int | None = None, actor: Actor
) -> Run:
    run = lock_to_decide(run_id, actor)
    require_state(run, AWAITING_DECISION, "rejected")
    require_as_read(run, revision, stage)
    comment = checked_comment(comment)
    record_decision(run, "run.rejected", "rejected the run", comment, actor)
    move(run, State.REJECTED, reason=f"Rejected by {actor.name}. {comment}".strip())
    return run


@transaction.atomic
def approve_plan(
    run_id: int, *, comment: str = "", plan: str | None = None, stage: int | None = None, actor: Actor
) -> Run:
    """`plan` replaces the planner's. `stage`, the run's when the plan was read, refuses a later plan."""
    run = lock_to_steer(run_id, actor)
    require_state(run, {State.AWAITING_PLAN_APPROVAL}, "given a plan approval")
    if stage not in (None, run.stage):
        raise ConflictError("The planner has written a new plan since. Read that one, then approve it.")
    comment = checked_comment(comment)
    # A browser changes line ends in a form that nobody touched.
    if plan is not None and plan.strip().splitlines() != run.plan.strip().splitlines():
        before, run.plan = run.plan, redact_typed(checked_text(plan, "plan", MAX_PLAN, required=True))
        record_decision(
            run, PLAN_EDITED, "edited the plan", "", actor, before={"plan": before}, after={"plan": run.plan}
        )
    run.feedback = {"kind": "plan_comment", "text": comment} if comment else None
    record_decision(run, "run.plan_approved", "approved the plan", comment, actor)
    move(run, State.CODING)
    return run


@transaction.atomic
def request_changes(
    run_id: int, *, comment: str = "", revision: int | None = None, stage: int | None = None, actor: Actor
) -> Run:
    """Sends a plan back to the planner, or a change back to the coder with its repairs restored."""
    run = lock_to_steer(run_id, actor)
    require_state(run, AWAITING_DECISION, "sent back")
    require_as_read(run, revision, stage)
    comment = checked_comment(comment)
    run.feedback = {"kind": "changes_requested", "text": comment or "(They gave no reason.)"}
    run.budget.repairs = 0
    run.budget.save(update_fields=["repairs"])
    record_decision(run, "run.changes_requested", "asked for changes", comment, actor)
    move(run, State.PLANNING if run.state == State.AWAITING_PLAN_APPROVAL else State.CODING)
    return run


@transaction.atomic
def cancel(run_id: int, *, comment: str = "", actor: Actor) -> Run:
    run = lock_to_steer(run_id, actor)
    require_state(run, set(State) - ENDED - {State.PUBLISHING}, "cancelled")
    comment = checked_comment(comment)
    reason = f"Cancelled by {actor.name}. {comment}".strip()
    if run.state == State.PAUSED and run.left_state == State.PUBLISHING and run.revision:
        reason += f"\nThe approved branch {run.revision.branch} may already have been pushed."
    record_decision(run, "run.cancelled", "cancelled the run", comment, actor)
    move(run, State.CANCELLED, reason=reason)
    return run


@transaction.atomic
def resume(
    run_id: int, *, comment: str = "", max_cost_usd: Decimal | float | None = None, actor: Actor
) -> Run:
    run = lock_to_steer(run_id, actor)
    require_state(run, {State.PAUSED}, "resumed")
    comment = checked_comment(comment)
    cap = run.budget.reached
    before = {"max_cost_usd": float(run.budget.max_cost_usd)}
    caps.extend(run.budget, max_cost_usd=checked_cost(max_cost_usd))
    run.outages = run.lost_workers = 0
    after = {"max_cost_usd": float(run.budget.max_cost_usd)}
    detail = {"cap_raised": cap, **after, **({"before": before, "after": after} if after != before else {})}
    record_decision(run, "run.resumed", "resumed the run", comment, actor, **detail)
    move(run, State(run.left_state))
    return run


@transaction.atomic
def answer_command(run_id: int, request_id: int, *, allow: bool, comment: str = "", actor: Actor) -> Run:
    """Answers one card, by its id, so that a late click cannot allow the next command."""
    run = lock_to_steer(run_id, actor)
    request = pending_command(run)
    if request is None or request.pk != request_id:
        raise ConflictError(f"Run {run.pk} is not waiting for an answer on command {request_id}.")
    request.granted, request.comment = allow, checked_comment(comment)
    request.save()
    verb = "allowed" if allow else "refused"
    record_decision(
        run, f"command.{verb}", f"{verb} the command", request.comment, actor, command=request.command
    )
    move(run, State(run.left_state))
    return run


def lock_to_decide(run_id: int, actor: Actor) -> Run:
    get_run(actor, run_id)
    require_decider(actor)
    return lock_run(run_id)


def lock_to_steer(run_id: int, actor: Actor) -> Run:
    if not may_steer(actor, get_run(actor, run_id)):
        raise ForbiddenError("Only the run's owner or an approver can do that. Ask one of them.")
    return lock_run(run_id)


def require_state(run: Run, states: set[State] | frozenset[State], verb: str) -> None:
    if run.state not in states:
        raise ConflictError(f"Run {run.pk} is {State(run.state).label.lower()}, so it cannot be {verb} now.")


def require_current(run: Run, commit: str, verb: str, *, number: int | None = None) -> Revision:
    current = run.revision
    assert current is not None
    if commit != current.commit or number not in (None, current.number):
        raise ConflictError(
            f"That is not the current revision, which is number {current.number}, commit {current.commit}. "
            f"Review that one, and {verb} it by its full commit id."
        )
    return current


def require_as_read(run: Run, revision: int | None, stage: int | None) -> None:
    """A decision on what has been replaced would count as a review of what the person never saw."""
    if stage not in (None, run.stage):
        raise ConflictError("The run has moved on since that plan. Read it as it is now, then decide.")
    if revision not in (None, run.revision.number if run.revision else 0):
        raise ConflictError(f"Revision {revision} is not the current one. Read that one, then decide.")


def require_paths_still_writable(run: Run, current: Revision) -> None:
    """An admin may have added a rule since the revision was made."""
    rules = run.repository.policy.own
    for path in (file["path"] for file in current.evidence["files"]):
        if refusal := rules.refusal_to_write(path):
            raise ConflictError(
                f"The rule {refusal.rule} now covers {printable_path(path)}, so this change cannot be "
                "published. Take that file out of the change, or reject the run."
            )


def checked_comment(comment: str, name: str = "comment", limit: int = MAX_COMMENT) -> str:
    return redact_typed(checked_text(comment, name, limit))


def record_decision(run: Run, action: str, words: str, comment: str, actor: Actor, **detail: Any) -> None:
    shown = {"actor": actor.name, "action": action, "comment": comment}
    shown |= {name: detail[name] for name in ("question", "message_id", "proposal") if name in detail}
    add_event(run, Event.Kind.DECISION, f"{actor.name} {words}", **shown)
    audit.record(action, actor=actor, target=str(run), run_id=run.pk, comment=comment, **detail)
