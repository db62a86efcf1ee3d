"""A worker's chore: writes accepted proposals on the forge, each once, whichever worker is killed when."""

from datetime import timedelta
from typing import Any

import structlog
from django.contrib.auth import get_user_model
from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from policy import OutageError, UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER, Actor, Role
from runs.automation.forge import hosted_forge
from runs.automation.models.proposals import DROPPED, ON_THE_FORGE, Proposal
from runs.automation.proposals import texts
from runs.automation.proposals.lapsing import lapse_dependants, lapse_those_of_stopped_runs
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.core.events import add_event
from runs.core.models import Event, random_key
from runs.core.transitions import lock_run
from runs.forges.issues import Issues
from runs.forges.marker import key_of
from runs.forges.records import Issue
from runs.options import current_options
from runs.pipeline.runner import explain
from runs.repos.automation.forge_tools import ForgeTools
from runs.repos.models import Repository

# Well above the time of the few calls between a claim's renewal and its write.
CLAIM = timedelta(minutes=3)
# The forge's clock may differ from ours.
CLOCK_MARGIN = timedelta(hours=1)
LONGEST_WAIT_SECONDS = 900

log = structlog.get_logger()


class ClaimLostError(Exception):
    pass


def carry_out_proposals() -> None:
    lapse_those_of_stopped_runs()
    for proposal in due().select_related("repository").order_by("pk"):
        earlier = texts.dependencies_of(proposal)
        if any(each.status in DROPPED for each in earlier):
            lapse_dependants(proposal.repository_id)
        elif all(each.status in ON_THE_FORGE for each in earlier) and claim(proposal):
            attempt(proposal)


def due() -> QuerySet[Proposal]:
    return Proposal.objects.filter(status=Proposal.Status.ACCEPTED, due_at__lte=timezone.now())


@transaction.atomic
def claim(proposal: Proposal) -> bool:
    """One at a time in a repository, or two issues with one title could pass each other."""
    proposal.repository = Repository.objects.select_for_update(no_key=True).get(pk=proposal.repository_id)
    now, row = timezone.now(), due().filter(pk=proposal.pk)
    accepted = proposal.repository.proposals.filter(status=Proposal.Status.ACCEPTED)
    if accepted.filter(due_at__gt=now).exclude(claim="").exists():
        return False
    if not getattr(ForgeTools.of(proposal.repository).allowed, proposal.kind):
        # An admin has taken the allowance back since.
        row.filter(decided_by="").update(status=Proposal.Status.OPEN, claim="")
    proposal.claim = random_key()
    if not row.update(claim=proposal.claim, due_at=now + CLAIM, attempts=F("attempts") + 1):
        return False
    proposal.refresh_from_db(fields=["attempts", "starter"])
    return True


def claimed(proposal: Proposal) -> QuerySet[Proposal]:
    return Proposal.objects.filter(pk=proposal.pk, claim=proposal.claim, status=Proposal.Status.ACCEPTED)


def attempt(proposal: Proposal) -> None:
    redact = current_options().redactor.redact
    try:
        issues = hosted_forge(proposal.repository).issues
        if proposal.kind == Proposal.Kind.ISSUE:
            open_issue(proposal, issues)
        else:
            add_to_issue(proposal, issues)
    except ClaimLostError:
        log.info("another worker has taken over a proposal", proposal=proposal.pk)
    except OutageError as outage:
        seconds = max(outage.retry_after or 0, min(5 * 2 ** min(proposal.attempts, 10), LONGEST_WAIT_SECONDS))
        due_at = timezone.now() + timedelta(seconds=seconds)
        claimed(proposal).update(claim="", due_at=due_at, problem=redact(str(outage)))
    except UserError as refusal:
        finish(proposal, Proposal.Status.REFUSED, problem=redact(str(refusal)))
    except DatabaseError:
        raise
    except Exception as fault:
        # Left claimed, it would be first again in every round, and none after it would ever go out.
        finish(proposal, Proposal.Status.REFUSED, problem=explain(fault))


def add_to_issue(proposal: Proposal, issues: Issues) -> None:
    number = proposal.number or 0
    if issues.find(number) is None:
        raise UserError(f"The repository has no issue or pull request #{number}.")
    renew(proposal)
    if proposal.kind == Proposal.Kind.COMMENT:
        issues.put_comment(number, proposal.body, key=texts.marker_key(proposal))
    elif proposal.kind == Proposal.Kind.LABEL:
        # The label that starts runs may have been renamed since.
        if refusal := texts.label_refusal(proposal.repository, proposal.body):
            raise UserError(refusal)
        issues.add_labels(number, [proposal.body])
    elif not issues.react(number, proposal.body):
        raise UserError(f"The forge does not allow the reaction {proposal.body} there.")
    finish(proposal, Proposal.Status.DONE)


def open_issue(proposal: Proposal, issues: Issues) -> None:
    key, title = texts.marker_key(proposal), texts.normalised_title(proposal.title)
    body = texts.outgoing_body(proposal, texts.dependencies_of(proposal))
    began = timezone.now()
    twin: Issue | None = None
    for issue in issues.listed("all"):
        if key_of(issue.body) == key and issues.directory.is_us(issue.author):
            break
        if not issue.is_pull and texts.normalised_title(issue.title) == title and not (twin and twin.is_open):
            twin = issue
    else:
        if twin and twin.number == proposal.part_of:
            raise UserError(f"It has the title of #{twin.number}, of which it would be a part. Decline it.")
        if twin:
            finish(proposal, Proposal.Status.DUPLICATE, number=twin.number)
            return
        renew(proposal)
        issue = issues.create(proposal.title, body, key=key, first_tried=began - CLOCK_MARGIN)
    # The task is what was accepted, whatever the issue says by now.
    finish(
        proposal, Proposal.Status.DONE, WorkRequest(issue.number, proposal.title, body), number=issue.number
    )


def renew(proposal: Proposal) -> None:
    if not claimed(proposal).update(due_at=timezone.now() + CLAIM):
        raise ClaimLostError


@transaction.atomic
def finish(
    proposal: Proposal, status: Proposal.Status, work: WorkRequest | None = None, **fields: Any
) -> None:
    run = lock_run(proposal.run_id)
    if not claimed(proposal).update(**{"status": status, "claim": "", "problem": ""} | fields):
        return
    proposal.refresh_from_db()
    if work and proposal.starter_id:
        try:
            proposal.started_run = start_work(proposal.repository, work, actor=starter_of(proposal))
        except UserError as refusal:
            proposal.problem = f"No run was started on it. {refusal}"
        proposal.save(update_fields=["started_run", "problem"])
    words = {
        Proposal.Status.DONE: f"ForgeAI has put {proposal.words} on the forge.",
        Proposal.Status.DUPLICATE: f"ForgeAI has not opened {proposal.words}: #{proposal.number} exists.",
        Proposal.Status.REFUSED: f"ForgeAI could not put {proposal.words} on the forge.",
    }[status]
    add_event(run, Event.Kind.NOTE, f"{words} {proposal.problem}".strip(), proposal=proposal.pk)
    detail = {"proposal": proposal.pk, "what": proposal.words, "number": proposal.number}
    audit.record(f"proposal.{status}", actor=WORKER, target=str(run), run_id=run.pk, **detail)


def starter_of(proposal: Proposal) -> Actor:
    """With the rights that they have now. Starting the run checks their access to the repository."""
    users = get_user_model().objects.filter(pk=proposal.starter_id or 0, is_active=True)
    for user_id, name, role in users.values_list("pk", "username", "role"):
        if role != Role.VIEWER:
            return Actor(name, Role.OPERATOR, user_id, via="worker", needs_no_grant=role == Role.ADMIN)
    raise UserError(f"{proposal.decided_by} may no longer start runs.")
