"""Turns a verified tree into the immutable revision that a person is asked to approve."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.budgets.usage import models_of_run
from runs.core.amendments import code_edits
from runs.core.evidence import Evidence
from runs.core.models import Revision, Run
from runs.core.states import State
from runs.core.transitions import move
from runs.options import current_options
from runs.pipeline import pull_request_text as text
from runs.pipeline.branches import branch_for, current_conventions
from runs.pipeline.context import RunContext
from runs.pipeline.model_calls import NeedsAttentionError
from runs.pipeline.revision_files import store_files
from runs.pipeline.template_files import read_template
from runs.repos.automation.conventions import AUTHOR_EMAIL as AUTHOR_EMAIL
from runs.repos.automation.conventions import AUTHOR_NAME as AUTHOR_NAME
from sandbox.workspace import GitStore


def make_commit(store: GitStore, tree: str, revision: Revision) -> str:
    commit = store.commit(
        tree,
        revision.parent,
        revision.message,
        name=revision.author_name,
        email=revision.author_email,
        timestamp=revision.timestamp,
    )
    return store.with_signature(commit, revision.signature) if revision.signature else commit


def sign(store: GitStore, revision: Revision) -> None:
    signer = current_options().signer
    if signer is None:
        raise NeedsAttentionError(
            "This repository signs its commits, but the worker has no key. Set FORGEAI_SIGNING_KEY_FILE on "
            "every worker, or switch signing off under Conventions. Then resume the run."
        )
    revision.signature = signer.sign(store.read_commit(make_commit(store, revision.tree, revision)))
    revision.signed_with = signer.fingerprint


def offer_revision(
    context: RunContext,
    evidence: Evidence,
    *,
    review_verdict: str,
    review_notes: str,
    credited_to: Sequence[str] = (),
) -> None:
    revision = draft_revision(context, context.restored_tree(), evidence, peoples_part(context.run))
    revision.review_verdict, revision.review_notes = review_verdict, review_notes
    revision.credited_to = list(credited_to)
    with offering(context, revision, evidence):
        pass


def peoples_part(run: Run) -> text.PeoplesPart:
    """What the run's next revision inherits."""
    last = run.revision
    if last is None:
        return text.NOBODY
    editors = code_edits().filter(run=run).order_by("pk").values_list("author__username", flat=True)
    return text.PeoplesPart(
        tuple(dict.fromkeys(editors)), last.title, last.title_by, last.edited_text, last.text_by
    )


def draft_revision(context: RunContext, tree: str, evidence: Evidence, people: text.PeoplesPart) -> Revision:
    """Not yet saved, and with no model's review."""
    run = context.run
    if evidence.tree != tree:
        raise RuntimeError("The evidence is of another tree than the one on offer.")
    previous = run.revisions.only("number", "timestamp").order_by("number").last()
    diff = context.store.diff(context.base_tree, tree).decode(errors="surrogateescape")
    conventions = current_conventions(context)
    branch, branch_pattern = branch_for(context, conventions)
    revision = Revision(
        run=run,
        number=previous.number + 1 if previous else 1,
        parent=run.base_commit,
        tree=tree,
        message=text.commit_message(run, people, conventions),
        author_name=conventions.author_name,
        author_email=conventions.author_email,
        # Always later than the last, so that one commit id never stands for two revisions.
        timestamp=max(int(time.time()), previous.timestamp + 1 if previous else 0),
        source=context.repository.source,
        base=run.base,
        branch=branch,
        branch_pattern=branch_pattern,
        title=text.title(run, people, conventions),
        title_by=people.title_by,
        text_by=people.text_by,
        edited_text=people.text,
        summary=run.summary,
        diff=context.redactor.redact_registered(diff).encode(errors="surrogateescape"),
        evidence=evidence.model_dump(mode="json"),
        verdict=evidence.verdict,
        flags=[flag.model_dump(mode="json") for flag in evidence.flags],
        tests_waived=evidence.tests_waived,
    )
    if conventions.sign:
        sign(context.store, revision)
    revision.commit = make_commit(context.store, tree, revision)
    # A follow-up's text becomes a comment.
    template = "" if run.continued_branch else read_template(context)
    revision.body = text.body(run, evidence, revision.commit, people, template)
    return revision


@contextmanager
def offering(context: RunContext, revision: Revision, evidence: Evidence) -> Iterator[Run]:
    """Makes the revision the run's current one, in one write with whatever the caller adds."""
    store_files(context, revision.tree)
    with context.writing() as run:
        yield run
        revision.save()
        run.revision, run.evidence = revision, None
        move(run, State.COMPLETED if run.kind == Run.Kind.EVAL else State.AWAITING_PUBLISH_APPROVAL)
        record_offer(run, revision, evidence)


def record_offer(run: Run, revision: Revision, evidence: Evidence) -> None:
    audit.record(
        "revision.offered",
        actor=WORKER,
        target=str(run),
        run_id=run.pk,
        commit=revision.commit,
        revision=revision.number,
        verdict=revision.verdict,
        explanation=evidence.explanation,
        flags=revision.flags,
        models=models_of_run(run.pk),
        credited_to=revision.credited_to,
        tests=[
            {"label": suite.label, "passed": suite.passed, "failed": suite.failed, "skipped": suite.skipped}
            for suite in evidence.test_runs
        ],
    )
