"""The reviewer's stages. A pull request is measured like an agent's change, against its merge base."""

from collections.abc import Sequence

from policy import Access, Role, UserError, printable_path
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.automation.forge import hosted_forge
from runs.automation.roles.proposing import propose_review
from runs.automation.roles.review_text import review_comment
from runs.automation.triggers.forge_text import as_seen
from runs.core.evidence import Evidence
from runs.core.models import Event
from runs.core.pull_threads import own_pulls
from runs.core.role_output import PullReview, RoleOutput, pull_named_in
from runs.core.states import State
from runs.core.transitions import move
from runs.forges.records import Pull
from runs.options import current_options
from runs.pipeline.context import RunContext
from runs.pipeline.model_choice import models_by_role
from runs.pipeline.projects import plan_projects
from runs.pipeline.proof.gathering import gather_evidence
from runs.pipeline.proof.wording import named
from runs.pipeline.stages.agents import review_opening, work
from runs.pipeline.stages.dependencies import with_lock_files
from runs.pipeline.stored_edits import save_edits
from runs.pipeline.terms import confirm_custom_agent
from sandbox.workspace import FILE_MODE, FileChange, FileEdit, Workspace
from sandbox.workspace.entries import SUBMODULE_MODE
from sandbox.workspace.moves import copies_of_withheld
from sandbox.workspace.trees import parents_of

MAX_DESCRIPTION_CHARS = 8_000
MAX_LEFT_OUT_NAMED = 50


def take_in_pull(context: RunContext, model: str) -> None:
    """Its changes become the run's edits, so that any worker can go on though the branch is rewritten."""
    store, remote = context.store, context.forge.remote()
    asked = RoleOutput.of(context.run).review or PullReview(number=number_of_pull(context))
    pull = open_pull(context, asked.number)
    latest = store.fetch_pull(remote, pull.number)
    head = asked.head_commit or latest
    if not store.is_ancestor(head, latest):
        raise UserError(
            f"Pull request #{pull.number} was rewritten since the review was asked for. Ask again."
        )
    base = store.merge_base(store.fetch(remote, pull.base), head)
    if base is None:
        raise UserError(f"Pull request #{pull.number} shares no history with {pull.base}. Rebase it.")
    context.base = store.snapshot(store.tree_of(base), context.policy)
    changes = store.changes(context.base_tree, store.tree_of(head))
    require_reviewable(changes)
    shown = shown_changes(context, store.tree_of(head))
    edits = [
        FileEdit(each.path, each.new.mode, store.read_blob(each.new.blob))
        if each.new
        else FileEdit(each.path, FILE_MODE, None)
        for each in sorted(shown, key=lambda each: each.new is not None)
    ]
    left_out = [context.redactor.redact(printable_path(each.path)) for each in changes if each not in shown]
    tree = store.apply(context.base_tree, edits)
    if tree == context.base_tree:
        raise UserError(f"Pull request #{pull.number} changes no file that may be read. Review it by hand.")
    trusted = before_agents_work(context, pull, base)
    source = store.snapshot(store.tree_of(trusted), context.policy) if trusted else context.base
    confirm_custom_agent(context, source)
    projects = plan_projects(context.repository, source, store.nearest_tag(trusted or base), context.redactor)

    with context.writing() as run:
        run.role_models = models_by_role(run, model)
        run.model, run.base, run.base_commit, run.trusted_commit = model, pull.base, base, trusted
        run.projects = [project.model_dump(mode="json") for project in projects]
        review = PullReview(number=pull.number, head_commit=head, left_out=left_out)
        run.output = RoleOutput(review=review).stored()
        save_edits(run, edits, tree)
        move(run, State.VERIFYING, reason=f"Pull request #{pull.number} at {head[:12]}, against {base[:12]}.")


def before_agents_work(context: RunContext, pull: Pull, base: str) -> str:
    """Anybody can aim a pull request at one of ForgeAI's branches, whose code must get no network either."""
    if not own_pulls().filter(repository=context.repository, branch=pull.base).exists():
        return ""
    default = context.store.fetch(context.forge.remote(), context.repository.default_branch)
    if commit := context.store.merge_base(default, base):
        return commit
    raise UserError(f"{pull.base} shares no history with the default branch. Review #{pull.number} by hand.")


def number_of_pull(context: RunContext) -> int:
    thread = context.run.thread
    return (thread and thread.pull_number) or pull_named_in(context.run.task)


def open_pull(context: RunContext, number: int) -> Pull:
    pull = hosted_forge(context.repository).pulls.find(number)
    if pull is None or pull.state != "open":
        raise UserError(
            f"{context.repository.name} has no open pull request #{number}. Name one that is open."
        )
    return pull


def require_reviewable(changes: Sequence[FileChange]) -> None:
    options = current_options()
    size = sum(max(each.new.size, 0) for each in changes if each.new)
    if len(changes) > options.max_change_files or size > options.max_change_mb * 2**20:
        raise UserError(
            f"The pull request changes {len(changes)} files that hold {size:,} bytes; the limits are "
            f"{options.max_change_files} files and {options.max_change_mb} MB. Split it, or ask an admin to "
            "raise FORGEAI_MAX_CHANGE_FILES or FORGEAI_MAX_CHANGE_MB."
        )


def shown_changes(context: RunContext, tree: str) -> list[FileChange]:
    store, policy = context.store, context.policy
    changes = store.changes(context.base_tree, tree)
    copies = copies_of_withheld(store, context.base_tree, tree, policy.can_read)
    shown = [
        change
        for change in changes
        if policy.can_read(change.path) and policy.check_path(change.path, Access.READ).allowed
        if all(side.mode != SUBMODULE_MODE for side in (change.old, change.new) if side)
        if change.path not in copies
    ]
    # What is left out stays as it was, so nothing can take its place, such as a folder a submodule's.
    staying = {each.path for each in changes if each.old} - {each.path for each in shown}
    folders = {folder for path in staying for folder in parents_of(path)}
    return [each for each in shown if each.path not in folders and staying.isdisjoint(parents_of(each.path))]


def measure(context: RunContext) -> None:
    context.check_time()
    tree = context.restored_tree()
    # The author's own lock files are tested, not those that we would make.
    _, flags = with_lock_files(context, tree)
    evidence = gather_evidence(context, tree, flags)
    context.tell(Event.Kind.PROGRESS, f"Verdict: {evidence.verdict}. {evidence.explanation}")
    context.advance(State.REVIEWING, evidence=evidence.model_dump(mode="json"))


def review(context: RunContext) -> None:
    evidence = Evidence.model_validate(context.run.evidence)
    reviewed = RoleOutput.of(context.run).review
    assert reviewed is not None

    def opening(workspace: Workspace) -> str:
        parts = [review_opening(context, workspace, evidence)]
        if reviewed.left_out:
            paths = named(reviewed.left_out, MAX_LEFT_OUT_NAMED)
            parts.insert(0, render("left_out", context.redactor, paths=paths))
        # In a thread, the task is the description.
        if context.run.thread_id is None:
            pull = open_pull(context, reviewed.number)
            text = context.redactor.redact(f"{pull.title}\n\n{as_seen(pull.body)}")
            text = head_and_tail(text, MAX_DESCRIPTION_CHARS)
            parts.insert(0, render("pull_description", context.redactor, text=text))
        return "\n\n".join(parts)

    outcome = work(context, Role.REVIEWER, "reviewer", opening)
    reviewed.verdict, reviewed.opinion = evidence.verdict, outcome["verdict"]
    with context.writing() as run:
        run.summary, run.output = outcome["notes"], RoleOutput(review=reviewed).stored()
        propose_review(run, reviewed.number, review_comment(run, reviewed, evidence))
        move(run, State.COMPLETED, reason=f"Reviewed pull request #{reviewed.number}. Nothing was approved.")
