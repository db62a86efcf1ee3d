"""A revision as one reviewer sees it. In templates/review/ this is `page`."""

from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from forgeai.console.review.colouring import colouring_deadline
from forgeai.console.review.files import (
    LINES_A_FILE,
    LINES_A_PAGE,
    ShownFile,
    TreeRow,
    tree_rows,
    warnings_of,
)
from forgeai.console.review.results_table import ResultGroup, result_groups, totals
from runs.audit.actors import Actor
from runs.automation.overlap.files import Overlap, overlaps_to_warn_of
from runs.core import permissions
from runs.core.amendments import refused_amendment
from runs.core.approvals import HAS_APPROVED, Standing, standing
from runs.core.errors import NotFoundError
from runs.core.evidence import Evidence, Purpose
from runs.core.models import Amendment, Revision, Run
from runs.core.selectors import plan_editor
from runs.core.states import ENDED, State
from runs.reviews import selectors
from runs.reviews.models import LineComment


@dataclass
class ReviewPage:
    run: Run
    revision: Revision
    actor: Actor
    # The revision to compare with, or 0 for the base.
    since: int = 0

    @cached_property
    def url(self) -> str:
        return reverse("revision", args=(self.run.pk, self.revision.number))

    @property
    def is_current(self) -> bool:
        return self.revision.pk == self.run.revision_id

    @property
    def may_steer(self) -> bool:
        return permissions.may_steer(self.actor, self.run)

    @property
    def may_decide(self) -> bool:
        return permissions.may_decide(self.actor)

    @cached_property
    def may_comment(self) -> bool:
        return self.may_steer and self.run.state not in ENDED

    @cached_property
    def may_revise(self) -> bool:
        return self.awaits_decision and permissions.may_revise(self.actor, self.run)

    @property
    def cost_of_editing(self) -> str:
        """Said beforehand, since in a small team it can leave nobody to approve."""
        rules = self.run.repository
        is_barring = rules.approver_not_requester or rules.approvals_needed > 1
        is_free = self.standing.refusal in ("", HAS_APPROVED)
        return "After that you cannot approve this run." if is_barring and is_free else ""

    @property
    def awaits_decision(self) -> bool:
        return self.is_current and self.run.state == State.AWAITING_PUBLISH_APPROVAL

    @cached_property
    def standing(self) -> Standing:
        return standing(self.run, self.actor)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.model_validate(self.revision.evidence)

    @property
    def skipped(self) -> int:
        """On the change, in all the projects that ran."""
        return sum(suite.skipped for suite in self.evidence.measurements if suite.purpose == Purpose.CHANGE)

    @cached_property
    def results(self) -> list[ResultGroup]:
        return result_groups(self.run, self.evidence)

    @property
    def totals(self) -> list[list[tuple[int, str]]]:
        return totals(self.evidence)

    @cached_property
    def undrawn_files(self) -> list[ShownFile]:
        viewed = selectors.viewed_fingerprints(self.run, self.actor)
        return [
            ShownFile(number, diff, self.url, self.since, diff.fingerprint in viewed)
            for number, diff in enumerate(selectors.files_of(self.revision, self.since), 1)
        ]

    def file(self, number: int) -> ShownFile:
        if not 1 <= number <= len(self.undrawn_files):
            raise NotFoundError(f"This diff has no file {number}.")
        return self.undrawn_files[number - 1]

    @cached_property
    def files(self) -> list[ShownFile]:
        deadline, room = colouring_deadline(), LINES_A_PAGE
        for file in self.undrawn_files:
            room -= file.draw(deadline, self.comments, count=min(LINES_A_FILE, room))
        return self.undrawn_files

    @property
    def tree(self) -> list[TreeRow]:
        return list(tree_rows(self.files))

    @cached_property
    def warnings(self) -> list[tuple[str, int | None, list[str]]]:
        """Path, number on this page and notes. Of the whole revision, since all of it would be approved."""
        numbers = {file.diff.path: file.number for file in self.files}
        if self.since:
            notes = {diff.path: warnings_of(diff) for diff in selectors.files_of(self.revision)}
        else:
            notes = {file.diff.path: file.warnings for file in self.files}
        return [(path, numbers.get(path), said) for path, said in notes.items() if said]

    @property
    def lines_left(self) -> int:
        return sum(file.lines_left for file in self.files)

    @property
    def viewed(self) -> int:
        return sum(file.is_viewed for file in self.files)

    @property
    def added(self) -> int:
        return sum(file.diff.patch.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.diff.patch.removed for file in self.files)

    @cached_property
    def comments(self) -> list[LineComment]:
        return list(selectors.visible_comments(self.run, self.actor))

    @property
    def pending(self) -> int:
        return sum(comment.sent_at is None for comment in self.comments)

    @cached_property
    def revisions(self) -> list[Revision]:
        listed = self.run.revisions.only(
            "run", "number", "commit", "verdict", "credited_to", "created_at", "parent"
        )
        return list(listed.order_by("-number"))

    @property
    def rebased_from(self) -> Revision | None:
        before = next((each for each in self.revisions if each.number < self.revision.number), None)
        return before if before and before.parent != self.revision.parent else None

    @cached_property
    def overlaps(self) -> list[Overlap]:
        return overlaps_to_warn_of(self.run, self.revision) if self.awaits_decision else []

    @cached_property
    def model_reviewed(self) -> Revision:
        """Whose reviewer's notes to show: an edit by a person does not answer what the model objected to."""
        if self.revision.review_verdict or not self.revision.credited_to:
            return self.revision
        earlier = self.run.revisions.filter(number__lt=self.revision.number).exclude(review_verdict="")
        notes = earlier.only("run", "number", "review_verdict", "review_notes").order_by("number")
        return notes.last() or self.revision

    @cached_property
    def plan_editor(self) -> str:
        return plan_editor(self.run)

    @cached_property
    def last_reviewed(self) -> int:
        """0 unless this person decided on an earlier revision, and on none since."""
        number = selectors.last_reviewed(self.run, self.actor) if self.revision.number > 1 else 0
        return number if number < self.revision.number else 0

    @cached_property
    def refused(self) -> Amendment | None:
        return refused_amendment(self.run) if self.is_current else None

    @property
    def retyped(self) -> Amendment | None:
        """This person's refused edit, to go back into its form."""
        is_theirs = self.refused and self.may_revise and self.refused.author_id == self.actor.user_id
        return self.refused if is_theirs else None

    @property
    def retyped_file(self) -> ShownFile | None:
        edit = self.retyped
        if edit is None or edit.kind != Amendment.Kind.LINES:
            return None
        return next((file for file in self.files if file.diff.path == edit.path), None)
