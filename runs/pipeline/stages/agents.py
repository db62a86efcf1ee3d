"""The stages in which a model works: planning, coding and repairing, and reviewing."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from policy import CommandRules, Role
from runs.agent.loop import Agent
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import Toolbox
from runs.core.evidence import Evidence
from runs.core.states import State
from runs.pipeline.bench import SandboxBench
from runs.pipeline.context import RunContext
from runs.pipeline.journal import DatabaseJournal, turn_of
from runs.pipeline.proof.wording import describe_evidence
from runs.pipeline.revisions import offer_revision
from runs.pipeline.stages.verifying import send_to_repair
from runs.repos.models import Repository
from sandbox.workspace import Workspace

MAX_DIFF_FOR_REVIEW = 120_000
# The change, its tests on the base, and the base's tests on it.
USUAL_MEASUREMENTS = 3


def plan(context: RunContext) -> None:
    run = context.run
    if (project := context.only_project) and project.has_tests:
        context.measurer(project).baseline()

    def opening(workspace: Workspace) -> str:
        return render("plan_opening", context.redactor, task=run.task, overview=workspace.overview())

    outcome = work(context, Role.PLANNER, "planner", opening)
    following = State.AWAITING_PLAN_APPROVAL if run.plan_approval else State.CODING
    context.advance(following, plan=outcome["plan"], feedback=None)


def code(context: RunContext) -> None:
    run = context.run
    if (project := context.only_project) and project.has_tests:
        context.measurer(project).anticipate(USUAL_MEASUREMENTS)

    def opening(workspace: Workspace) -> str:
        return render(
            "code_opening",
            context.redactor,
            task=run.task,
            plan=run.plan,
            overview=workspace.overview(),
            baseline=SandboxBench(context).describe_baseline(),
        )

    summary = work(context, Role.CODER, "coder", opening)["summary"]
    if context.run.tree == context.base_tree:
        reason = "The coder made no change, so there is nothing to approve or publish."
        context.advance(State.COMPLETED, reason=reason, summary=summary, feedback=None, revision=None)
    else:
        context.advance(State.VERIFYING, summary=summary, feedback=None)


def review(context: RunContext) -> None:
    run = context.run
    evidence = Evidence.model_validate(run.evidence)

    def opening(workspace: Workspace) -> str:
        # The coder's summary is left out on purpose: the reviewer judges the work, not the claims.
        diff = context.store.diff(context.base_tree, workspace.tree).decode(errors="replace")
        return render(
            "review_opening",
            context.redactor,
            task=run.task,
            diff=head_and_tail(context.redactor.redact(diff), MAX_DIFF_FOR_REVIEW),
            evidence=describe_evidence(evidence),
        )

    outcome = work(context, Role.REVIEWER, f"reviewer-{run.stage}", opening)
    if outcome["verdict"] == "approve" or not send_to_repair(context, "review_failed", outcome["notes"]):
        offer_revision(context, evidence, review_verdict=outcome["verdict"], review_notes=outcome["notes"])


def work(
    context: RunContext, role: Role, conversation: str, opening: Callable[[Workspace], str]
) -> dict[str, Any]:
    """Opens the stage in its conversation, or takes it up where it stopped, and returns how it ended."""
    run = context.run
    workspace = Workspace(context.store, context.restored_tree(), context.policy)
    journal = DatabaseJournal(context, role, conversation, workspace)
    rows = journal.rows()
    if not rows or rows[-1].stage != run.stage:
        parts = [] if rows else [opening(workspace)]
        if run.feedback:
            parts.append(render(run.feedback["kind"], context.redactor, text=run.feedback["text"]))
        rows.append(journal.record_opening("\n\n".join(parts)))
    if rows[-1].outcome is not None:
        return dict(rows[-1].outcome)

    # The commands' rules are read anew for each stage, so that an admin can tighten them during a run.
    rules = (
        Repository.objects.get(pk=run.repository_id).command_rules if run.offers_commands else CommandRules()
    )
    policy = replace(context.policy, commands=rules)
    toolbox = Toolbox(role, policy, workspace, context.redactor, SandboxBench(context), run.offers_commands)
    stage_start = next(position for position, row in enumerate(rows) if row.stage == run.stage)
    return Agent(toolbox, journal, [turn_of(row) for row in rows], stage_start).run()
