"""Checks the final diff against the policy, measures the change, and decides whether it needs repair."""

from policy import ChangedPath, Decision, UserError, check_changes
from runs.core.evidence import Evidence, Purpose
from runs.core.models import Event
from runs.core.states import FlagKind, State, Verdict
from runs.core.transitions import move
from runs.options import current_options
from runs.pipeline.context import RunContext
from runs.pipeline.denials import record_denial
from runs.pipeline.proof.gathering import gather_evidence
from runs.pipeline.proof.wording import describe_evidence
from runs.pipeline.stages.dependencies import settle_dependencies
from runs.pipeline.stages.rebasing import rebased_before_approval, unresolved_conflicts


def verify(context: RunContext) -> None:
    context.check_time()
    tree = context.restored_tree()
    if not is_resolved(context, tree) or rebased_before_approval(context) or not passes_policy(context, tree):
        return
    as_coded = context.run.tree
    flags = settle_dependencies(context)
    if context.run.tree != as_coded and not passes_policy(context, context.run.tree):
        return

    evidence = gather_evidence(context, context.run.tree, flags)
    context.tell(Event.Kind.PROGRESS, f"Verdict: {evidence.verdict}. {evidence.explanation}")
    if needs_repair(evidence) and send_to_repair(context, "verification_failed", describe_evidence(evidence)):
        return
    context.advance(State.REVIEWING, evidence=evidence.model_dump(mode="json"))


def is_resolved(context: RunContext, tree: str) -> bool:
    """False when the run has gone to repair instead."""
    left = "\n".join(unresolved_conflicts(context, tree))
    if left and not send_to_repair(context, "verification_failed", left):
        raise UserError(f"The coder did not resolve the conflicts, so the change cannot be offered.\n{left}")
    return not left


def passes_policy(context: RunContext, tree: str) -> bool:
    """False when the run has gone to repair instead."""
    reasons = "\n".join(f"{denial.rule}: {denial.reason}" for denial in final_denials(context, tree))
    if reasons and not send_to_repair(context, "verification_failed", reasons):
        raise UserError(f"The change breaks the policy, so it cannot be offered.\n{reasons}")
    return not reasons


def final_denials(context: RunContext, tree: str) -> list[Decision]:
    """The policy's last word, on the diff itself, however it came about."""
    changes = [
        ChangedPath(
            change.path,
            change.old.mode if change.old else None,
            change.new.mode if change.new else None,
            change.new.size if change.new else 0,
        )
        for change in context.store.changes(context.base_tree, tree)
    ]
    options = current_options()
    most_bytes = options.max_change_mb * 2**20
    denials = check_changes(context.policy, changes, max_files=options.max_change_files, max_bytes=most_bytes)
    for denial in denials:
        with context.writing() as run:
            record_denial(run, "the final diff", denial)
    return denials


def needs_repair(evidence: Evidence) -> bool:
    if evidence.verdict == Verdict.FAILING or any(flag.kind == FlagKind.SECRET for flag in evidence.flags):
        return True
    # Nothing passes and something fails: the coder may yet make it pass.
    on_change = [suite for suite in evidence.measurements if suite.purpose == Purpose.CHANGE]
    return any(suite.failed and not suite.passed for suite in on_change)


def send_to_repair(context: RunContext, prompt: str, text: str) -> bool:
    """False when the repairs are used up."""
    with context.writing() as run:
        if run.budget.repairs >= run.budget.max_repairs:
            return False
        run.budget.repairs += 1
        run.budget.save(update_fields=["repairs"])
        run.feedback, run.evidence = {"kind": prompt, "text": context.redactor.redact(text)}, None
        move(run, State.REPAIRING, reason=f"Repair {run.budget.repairs} of {run.budget.max_repairs}.")
    return True
