"""Writes to the forge what differs from a thread's last report. Each step is safe to repeat."""

from collections.abc import Callable
from functools import cached_property

from django.utils import timezone

from policy import UserError
from runs.automation.forge import hosted_forge
from runs.automation.models import StatusReport, Trigger
from runs.automation.status.wording import BLOCKED, FAILED, status_of
from runs.core.models import Run
from runs.core.states import State
from runs.forges.issues import Issues

SEEN = "eyes"
ENDINGS: dict[str, str] = {State.COMPLETED: "hooray", State.FAILED: "confused"}
MOST_TRIGGERS = 20


class Telling:
    def __init__(self, report: StatusReport, run: Run, note: Callable[..., None]) -> None:
        """`note` stores fields of the report and renews the claim on it, or raises if that is lost."""
        self.report, self.thread, self.run, self.note = report, report.thread, run, note
        self.number = self.thread.number
        self.status = status_of(run)

    @cached_property
    def issues(self) -> Issues:
        return hosted_forge(self.run.repository).issues

    def tell(self) -> None:
        """A token that may not label can still comment, so a refusal is raised last."""
        refusals = []
        for step in (self.react, self.comment, self.label):
            try:
                step()
            except UserError as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]

    def count_write(self, **fields: object) -> None:
        now = timezone.now()
        recent = [at for at in self.report.writes if at > now.timestamp() - 60]
        self.note(writes=[*recent, now.timestamp()], wrote_at=now, **fields)

    def react(self) -> None:
        triggers = Trigger.objects.filter(run__thread=self.thread).select_related("run", "message")
        for trigger in reversed(triggers.order_by("-pk")[:MOST_TRIGGERS]):
            was_served = trigger.message.delivered_to if trigger.message else trigger.due_at is None
            for reaction in filter(None, (SEEN, was_served and ENDINGS.get(trigger.run.state))):
                if (given := f"{trigger.comment_id}:{reaction}") not in self.report.reactions:
                    self.count_write()
                    # One that the forge does not allow is not tried again.
                    self.issues.react(trigger.number, str(reaction), comment_id=trigger.comment_id)
                    self.note(reactions=[*self.report.reactions, given][-3 * MOST_TRIGGERS :])

    def comment(self) -> None:
        if self.status.comment != self.report.comment:
            # If this worker dies now, nobody knows which text the forge has.
            self.count_write(comment="")
            self.issues.put_comment(self.number, self.status.comment, key="status")
            self.note(comment=self.status.comment)

    def label(self) -> None:
        """Only when the wanted ones change, so a person who takes one off is not overruled."""
        if self.thread.issue_number is None or self.status.labels == self.report.labels:
            return
        if issue := self.issues.find(self.number):
            self.note(labels=None)
            wanted = self.status.labels if issue.is_open else []
            for name in issue.labels:
                if name.lower() not in wanted and self.is_ours(name.lower()):
                    self.count_write()
                    self.issues.remove_label(self.number, name)
            if BLOCKED not in wanted:
                self.note(put_blocked_on=False)
            if missing := [name for name in wanted if name not in map(str.lower, issue.labels)]:
                self.count_write(put_blocked_on=self.report.put_blocked_on or BLOCKED in missing)
                self.issues.add_labels(self.number, missing)
        self.note(labels=self.status.labels)

    def is_ours(self, label: str) -> bool:
        if label != BLOCKED or not self.report.put_blocked_on:
            return label.startswith(FAILED)
        # A person may have taken ours off, and put their own on.
        by = [each.by for each in self.issues.labellings(self.number) if each.label.lower() == BLOCKED]
        return not by or self.issues.directory.is_us(by[-1])
