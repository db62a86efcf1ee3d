"""Holds a run on an issue before it costs anything, and keeps its holds true."""

from functools import cached_property

from django.db import transaction
from django.utils import timezone

from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.automation.forge import hosted_forge
from runs.automation.holds import go_on_if_free, hold
from runs.automation.models import Hold, StatusReport, Watch
from runs.automation.waits import scaffold
from runs.automation.waits.dependencies import IssueGraph, Wait
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import lock_run, move
from runs.options import current_options
from runs.pipeline.context import RunContext
from runs.repos.automation.coordination import Coordination
from runs.repos.models import Repository

KINDS = (Hold.Kind.DEPENDENCY, Hold.Kind.SCAFFOLD)
REASON = "Other work must be done first. The run then starts by itself, and costs nothing until it does."

Waits = dict[tuple[str, int], Wait]


class Survey:
    """How one repository stands at one moment."""

    def __init__(self, repository_id: int) -> None:
        self.repository = Repository.objects.get(pk=repository_id)
        self.switches = Coordination.of(self.repository)

    @cached_property
    def graph(self) -> IssueGraph:
        return IssueGraph(self.repository, hosted_forge(self.repository))

    @cached_property
    def is_bare(self) -> bool:
        return scaffold.is_bare(self.repository)

    def waits_of(self, run: Run) -> Waits:
        number = issue_of(run)
        waits: Waits = {}
        if self.switches.dependencies:
            self.graph.add_comment_of(run, number)
            waits |= {
                (Hold.Kind.DEPENDENCY.value, n): wait for n, wait in self.graph.waits_of(number).items()
            }
        if self.needs_scaffold(run):
            first = scaffold.scaffold_waits(self.graph)
            waits |= {(Hold.Kind.SCAFFOLD.value, n): wait for n, wait in first.items()}
        return waits

    def needs_scaffold(self, run: Run) -> bool:
        if not self.switches.scaffold or issue_of(run) == scaffold.scaffold_number(self.repository):
            return False
        # Whatever its number was then: an approver may have been faster than the issue.
        return not run.holds.filter(kind=Hold.Kind.SCAFFOLD, overridden=True).exists() and self.is_bare

    def why_over(self, over: Hold) -> str:
        is_scaffold = over.kind == Hold.Kind.SCAFFOLD
        if not (self.switches.scaffold if is_scaffold else self.switches.dependencies):
            return f"The wait for {over} was switched off."
        if is_scaffold and not self.is_bare:
            return "The repository has code now."
        issue = self.graph.issues.get(over.number)
        if issue and not issue.is_open:
            return f"#{over.number} was closed."
        return f"It no longer waits for {over}."


def issue_of(run: Run) -> int:
    return (run.thread.issue_number if run.thread else None) or 0


def before_starting(context: RunContext) -> bool:
    """A gate. A typed task, an answer and a follow-up on an open pull request never wait here."""
    run = context.run
    if run.kind != Run.Kind.CHANGE or run.continued_branch or not issue_of(run):
        return False
    survey = Survey(run.repository_id)
    waits = survey.waits_of(run)
    if not waits:
        return False
    with context.writing() as run:
        for kind in KINDS:
            if hold(run, kind, {number: "" for each, number in waits if each == kind}, REASON):
                write_holds(run, waits, survey)
                # At once: the event that ends the wait may have come since the forge was asked.
                Watch.objects.get_or_create(repository_id=run.repository_id)
                Watch.objects.filter(pk=run.repository_id).update(due_at=timezone.now(), watched=[])
                return True
    return False


def review_holds(run: Run, survey: Survey) -> None:
    is_on = survey.switches.dependencies or survey.switches.scaffold
    is_wanted = not is_on or bool((issue := survey.graph.issue(issue_of(run))) and issue.is_open)
    waits = survey.waits_of(run) if is_wanted else {}
    if survey.switches.scaffold and run.holds.filter(kind=Hold.Kind.SCAFFOLD).exists() and not survey.is_bare:
        scaffold.tell_if_overtaken(survey.repository)
    with transaction.atomic():
        locked = lock_run(run.pk)
        if (locked.state, locked.state_since) != (State.BLOCKED, run.state_since):
            return
        if is_wanted:
            write_holds(locked, waits, survey)
            go_on_if_free(locked)
        else:
            reason = f"Issue #{issue_of(run)} was closed or removed while this run waited."
            audit.record("run.cancelled", actor=WORKER, target=str(run), run_id=run.pk, reason=reason)
            move(locked, State.CANCELLED, reason=reason)


def write_holds(run: Run, waits: Waits, survey: Survey) -> None:
    """The run is locked and blocked. A row is replaced, not changed, so that an open page sees it."""
    redact = current_options().redactor.redact
    rows = {(row.kind, row.number): row for row in Hold.objects.filter(run=run, kind__in=KINDS)}
    has_changed = False
    for key, row in rows.items():
        if key not in waits and not row.overridden:
            if row.number != Hold.NO_NUMBER or row.kind != Hold.Kind.SCAFFOLD or not waits:
                add_event(run, Event.Kind.PROGRESS, survey.why_over(row))
            has_changed = bool(row.delete())
    for (kind, number), wait in waits.items():
        new = Hold(run=run, kind=kind, number=number, detail=redact(wait.detail)[:1000], remark=wait.remark)
        if old := rows.get((kind, number)):
            if old.overridden or (old.detail, old.remark) == (new.detail, new.remark):
                continue
            old.delete()
        new.save()
        has_changed = True
        if new.remark and not (old and old.remark == new.remark):
            add_event(run, Event.Kind.NOTE, f"It waits for {new}. {new.remark}")
    if has_changed:
        StatusReport.objects.filter(run=run).update(due_at=timezone.now())
