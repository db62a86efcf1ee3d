"""Turns a split or a review into proposals. The caller holds the run's lock, and ends the run with them."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from runs.automation.models.proposals import DROPPED, Proposal
from runs.automation.proposals.proposing import propose
from runs.automation.roles.parts import filed_body, gist
from runs.core.models import Run
from runs.core.role_output import Part
from runs.repos.automation.roles import TeamRole


def propose_review(run: Run, number: int, comment: str) -> None:
    propose(run, Proposal.Kind.COMMENT, key=f"review/{run.key}", number=number, body=comment)


def parent_of(run: Run) -> int | None:
    return run.thread.issue_number if run.thread else None


def propose_parts(run: Run, parts: Sequence[Part]) -> None:
    """Notes in each part the earlier run that has proposed it, if one has."""
    parent = parent_of(run)
    rows: dict[int, Proposal] = {}
    for position, part in enumerate(parts, start=1):
        if part.existing_issue:
            continue
        existing = (parts[earlier - 1].existing_issue for earlier in part.depends_on)
        row = rows[position] = propose(
            run,
            Proposal.Kind.ISSUE,
            key=f"part/{parent or run.headline}/{gist(part.title)}",
            title=part.title,
            body=filed_body(part),
            part_of=parent,
            depends_on=[rows[earlier] for earlier in part.depends_on if earlier in rows],
            after_issues=[number for number in existing if number],
        )
        part.earlier_run = None if row.run_id == run.pk else row.run_id


def earlier_parts(run: Run) -> QuerySet[Proposal]:
    """Those that still stand, of the same issue or, with no issue, of the same task."""
    same = Q(run__thread=run.thread_id) if run.thread_id else Q(run__task=run.task)
    proposed = Proposal.objects.filter(same, repository=run.repository_id, run__role=TeamRole.PRODUCT_MANAGER)
    return proposed.exclude(status__in=DROPPED).order_by("pk")
