"""The stages in which a model works: planning, coding and repairing, and reviewing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from policy import CommandRules, Role
from runs.agent.loop import Agent
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import Toolbox
from runs.core.amendments import code_edits
from runs.core.evidence import Evidence
from runs.core.models import Run, Turn
from runs.core.rebasing import Rebasing, Review, standing_review
from runs.core.role_output import RoleOutput
from runs.core.states import State
from runs.core.terms import Terms
from runs.pipeline.bench import SandboxBench
from runs.pipeline.briefing import opening_turn, room_for
from runs.pipeline.context import RunContext
from runs.pipeline.exploring import explore
from runs.pipeline.journal import DatabaseJournal
from runs.pipeline.people import waiting_messages
from runs.pipeline.proof.wording import describe_evidence
from runs.pipeline.revisions import offer_revision
from runs.pipeline.stages.rebasing import rebased_before_approval
from runs.pipeline.stages.verifying import send_to_repair
from runs.pipeline.terms import extra_tools, system_prompt_for
from runs.providers import UserTurn
from runs.repos.models import Repository
from sandbox.workspace import Workspace

MAX_DIFF_FOR_REVIEW = 120_000
DIFF_SHARE_OF_WINDOW = 0.35
MAX_EDITS_TOLD = 40_000
EDITS_SHARE_OF_WINDOW = 0.15
# The change, its tests on the base, and the base's tests on it.
USUAL_MEASUREMENTS = 4


def plan(context: RunContext) -> None:
    run = context.run
    if (project := context.only_project) and project.has_tests:
        context.measurer(project).baseline()

    def opening(workspace: Workspace) -> str:
        return render("plan_opening", context.redactor)

    outcome = work(context, Role.PLANNER, "planner", opening)
    following = State.AWAITING_PLAN_APPROVAL if run.plan_approval else State.CODING
    context.advance(following, plan=outcome["plan"], feedback=None)


def code(context: RunContext) -> None:
    run = context.run
    if (project := context.only_project) and project.has_tests:
        context.measurer(project).anticipate(USUAL_MEASUREMENTS)

    def opening(workspace: Workspace) -> str:
        prompt = "code_opening_edited_plan" if plan_was_edited(run) else "code_opening"
        baseline = SandboxBench(context).describe_baseline()
        return render(prompt, context.redactor, plan=run.plan, baseline=baseline)

    summary = work(context, Role.CODER, "coder", opening)["summary"]
    if context.run.tree == context.base_tree:
        reason = "The coder made no change, so there is nothing to approve or publish."
        if RoleOutput.of(context.run).offered:
            reason = "Only protected files are to change. A person can apply the patch; nothing is pushed."
        context.advance(State.COMPLETED, reason=reason, summary=summary, feedback=None, revision=None)
    else:
        context.advance(State.VERIFYING, summary=summary, feedback=None)


def plan_was_edited(run: Run) -> bool:
    last = Turn.objects.filter(run=run, conversation="planner").order_by("number").last()
    return bool(last and last.outcome and last.outcome["plan"].split() != run.plan.split())


def review(context: RunContext) -> None:
    if returned_to_coder_with_message(context):
        return
    run = context.run
    evidence = Evidence.model_validate(run.evidence)
    opening = partial(review_opening, context, evidence=evidence)
    if (given := standing_review(run)) is None:
        outcome = work(context, Role.REVIEWER, f"reviewer-{run.stage}", opening)
        given = Review(verdict=outcome["verdict"], notes=outcome["notes"])
        if given.verdict != "approve" and send_to_repair(context, "review_failed", given.notes):
            return
    if not (rebased_before_approval(context, given) or returned_to_coder_with_message(context)):
        offer_revision(
            context,
            evidence,
            review_verdict=given.verdict,
            review_notes=given.notes,
            credited_to=given.credited_to,
        )


def review_opening(context: RunContext, workspace: Workspace, evidence: Evidence) -> str:
    # The coder's summary is left out on purpose: the reviewer judges the work, not the claims.
    diff = context.store.diff(context.base_tree, workspace.tree).decode(errors="replace")
    limit = room_for(context, Role.REVIEWER, DIFF_SHARE_OF_WINDOW, MAX_DIFF_FOR_REVIEW)
    return render(
        "review_opening",
        context.redactor,
        diff=head_and_tail(context.redactor.redact(diff), limit),
        evidence=describe_evidence(evidence),
    )


def returned_to_coder_with_message(context: RunContext) -> bool:
    """Uses up no repair: the coder did nothing wrong."""
    if not waiting_messages(context.run).exists():
        return False
    reason = "A message came while the change was being checked, so it goes back to the coder."
    context.advance(
        State.REPAIRING, reason=reason, feedback={"kind": "message_waits", "text": ""}, evidence=None
    )
    return True


def was_edited_before_rebase(run: Run) -> bool:
    review = standing_review(run)
    return bool(review and review.credited_to)


def describe_peoples_edits(context: RunContext) -> str:
    """Those since the coder last worked, whose conversation still shows the files as it left them."""
    run = context.run
    if run.revision is None or not run.revision.credited_to:
        return ""
    numbered = run.revisions.order_by("number").values_list("number", "credited_to")
    agents_last = max(number for number, people in numbered if not people)
    edits = code_edits().filter(run=run, based_on__number__gte=agents_last).defer("patch").order_by("pk")
    told = "\n".join(f"{edit.author.username} {edit.words}:\n{edit.diff}" for edit in edits)
    limit = room_for(context, Role.CODER, EDITS_SHARE_OF_WINDOW, MAX_EDITS_TOLD)
    return told and render("edited_by_people", context.redactor, text=head_and_tail(told, limit))


def work(
    context: RunContext,
    role: Role,
    conversation: str,
    opening: Callable[[Workspace], str],
    *,
    assignment: Callable[[], str] | None = None,
) -> dict[str, Any]:
    """Opens the stage in its conversation, or takes it up where it stopped, and returns how it ended.

    `opening` is for a conversation's first stage, and `assignment` for this one.
    """
    run = context.run
    policy = replace(context.policy, plan_file=Terms.model_validate(run.terms).plan_file)
    workspace = Workspace(context.store, context.restored_tree(), policy)
    journal = DatabaseJournal(context, role, conversation, workspace)
    if not journal.entries or journal.entries[-1].stage != run.stage:
        turn = UserTurn() if journal.entries else opening_turn(context, role, workspace, opening(workspace))
        if journal.entries and journal.entries[-1].stage < Rebasing.of(run).stage:
            turn = UserTurn(text=render("rebased", context.redactor))
        if run.feedback:
            feedback = render(run.feedback["kind"], context.redactor, text=run.feedback["text"])
            turn = turn.model_copy(update={"text": f"{turn.text}\n\n{feedback}".strip()})
        comes_from_people = run.state == State.CODING or was_edited_before_rebase(run)
        if role == Role.CODER and comes_from_people and (edits := describe_peoples_edits(context)):
            turn = turn.model_copy(update={"text": f"{turn.text}\n\n{edits}"})
        journal.record_opening(turn, assignment=assignment() if assignment else "")

    # The commands' rules are read anew for each stage, so that an admin can tighten them during a run.
    rules = (
        Repository.objects.get(pk=run.repository_id).command_rules if run.offers_commands else CommandRules()
    )
    policy = replace(policy, commands=rules)
    explorer = partial(explore, context, role, workspace)
    bench = SandboxBench(context)
    toolbox = Toolbox(role, policy, workspace, context.redactor, bench, run.offers_commands, explorer)
    toolbox = replace(toolbox, extra_tools=extra_tools(context, role), conversation=conversation)
    system = system_prompt_for(context, role)
    return Agent(toolbox, journal, run.task, finished_steps=tuple(journal.steps), system=system).run()
