"""A run as one person sees it."""

import zlib
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from forgeai.console.diffs import ShownFile, show_files
from forgeai.console.filters import tone
from forgeai.console.patches import parse_patch
from forgeai.console.setup_page import SetupCheck
from runs.audit.actors import Actor
from runs.budgets.models import Cap
from runs.core import permissions
from runs.core.evidence import CaseNote, Evidence, Purpose
from runs.core.models import CommandRequest, Event, Revision, Run
from runs.core.selectors import events_after, pending_command
from runs.core.states import ACTIVE, AWAITING_DECISION, ENDED, WAITS, State, can_move

STAGES = {
    "Prepare": (State.QUEUED, State.PREPARING),
    "Plan": (State.PLANNING, State.AWAITING_PLAN_APPROVAL),
    "Code": (State.CODING, State.REPAIRING),
    "Verify": (State.VERIFYING,),
    "Review": (State.REVIEWING,),
    "Approve": (State.AWAITING_PUBLISH_APPROVAL,),
    "Publish": (State.PUBLISHING,),
}
CHECK_STAGES = {"Prepare": (State.QUEUED, State.PREPARING), "Install and test": (State.VERIFYING,)}
IN_A_STAGE = {state for states in STAGES.values() for state in states}
FORM_MARK = "form"
LISTED_TESTS = 200


@dataclass
class RunPage:
    run: Run
    actor: Actor

    @cached_property
    def check(self) -> SetupCheck | None:
        return SetupCheck(self.run) if self.run.kind == Run.Kind.CHECK else None

    @cached_property
    def command(self) -> CommandRequest | None:
        return pending_command(self.run)

    @property
    def tone(self) -> str:
        return self.check.tone if self.check and self.check.report else tone(self.run.state)

    @property
    def has_ended(self) -> bool:
        return self.run.state in ENDED

    @property
    def is_active(self) -> bool:
        return self.run.state in ACTIVE

    @property
    def elapsed_seconds(self) -> int:
        end = self.run.state_since if self.has_ended else timezone.now()
        return int((end - self.run.created_at).total_seconds())

    @cached_property
    def position(self) -> State:
        """The state that the run is in, or left when it stopped."""
        if self.run.state in WAITS and self.run.left_state:
            return State(self.run.left_state)
        if self.run.state in IN_A_STAGE:
            return State(self.run.state)
        moves = events_after(self.run).filter(kind=Event.Kind.STATE).values_list("data", flat=True)
        return next(
            (State(to["state"]) for to in moves.reverse()[:50] if to["state"] in IN_A_STAGE), State.QUEUED
        )

    @property
    def stages(self) -> list[tuple[str, str]]:
        stages = CHECK_STAGES if self.check else STAGES
        current = next(position for position, states in enumerate(stages.values()) if self.position in states)
        current += self.run.state == State.COMPLETED
        here = "ahead" if self.run.state == State.COMPLETED else "current"
        return [
            (name, "done" if position < current else here if position == current else "ahead")
            for position, name in enumerate(stages)
        ]

    @property
    def may_steer(self) -> bool:
        return permissions.may_steer(self.actor, self.run)

    @property
    def may_decide(self) -> bool:
        return permissions.may_decide(self.actor)

    @property
    def may_cancel(self) -> bool:
        return self.may_steer and can_move(State(self.run.state), State.CANCELLED)

    @property
    def needs_money(self) -> bool:
        return self.run.state == State.PAUSED and self.run.budget.reached == Cap.COST

    @property
    def awaits_decision(self) -> bool:
        return self.run.state in AWAITING_DECISION

    @property
    def revision(self) -> Revision | None:
        """None while agents work on the next one: the old evidence would be taken for the new."""
        stands = self.position in (State.AWAITING_PUBLISH_APPROVAL, State.PUBLISHING)
        return self.run.revision if stands or self.has_ended else None

    @cached_property
    def evidence(self) -> Evidence | None:
        return Evidence.model_validate(self.revision.evidence) if self.revision else None

    @cached_property
    def files(self) -> list[ShownFile]:
        return show_files(parse_patch(bytes(self.revision.diff))) if self.revision else []

    @property
    def lines_left(self) -> int:
        return sum(file.lines_left for file in self.files)

    @property
    def skipped(self) -> int:
        """On the change, in all the projects that ran."""
        assert self.evidence is not None
        return sum(suite.skipped for suite in self.evidence.measurements if suite.purpose == Purpose.CHANGE)

    @property
    def test_lists(self) -> list[tuple[str, str, int, tuple[CaseNote, ...]]]:
        """Heading, tone, count and the first cases of each list, the most alarming first."""
        assert self.evidence is not None
        tests = self.evidence.tests
        lists = (
            ("Newly failing", "bad", tests.newly_failing),
            ("Removed", "warn", tests.removed),
            ("Newly skipped", "warn", tests.newly_skipped),
            ("Fail on the base's code and pass on the change", "good", tests.fixed),
            ("Added", "plain", tests.added),
            ("Already failing on the base", "plain", tests.already_failing),
        )
        return [(heading, tone, len(cases), cases[:LISTED_TESTS]) for heading, tone, cases in lists if cases]

    # A poll sends these marks back, and gets only the parts of the page whose mark has changed.

    @property
    def state_mark(self) -> str:
        return f"{self.run.state}-{self.run.state_since.timestamp()}"

    @property
    def work_mark(self) -> str:
        """A part with FORM_MARK is never replaced: someone may be reading it, or typing in it."""
        if self.awaits_decision or self.needs_money or self.command:
            return f"{FORM_MARK}-{self.state_mark}"
        if self.check:
            return f"check-{self.has_ended}-{self.check.report is not None}"
        plan = zlib.crc32(self.run.plan.encode())
        return f"{self.revision.number if self.revision else 0}-{plan}"
