"""A run as one person sees it."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from forgeai.console.answer_page import MeasuredPull
from forgeai.console.checklist_card import ChecklistCard
from forgeai.console.filters import tone
from forgeai.console.proposal_card import ProposalCard
from forgeai.console.pull_panel import PullPanel
from forgeai.console.review_page import ReviewPage
from forgeai.console.setup_page import SetupCheck
from forgeai.console.stage_bar import StageBar
from runs.audit.actors import Actor
from runs.automation.holds import holds_in_force
from runs.automation.models import Hold
from runs.budgets.models import Cap
from runs.core import permissions
from runs.core.actions.talking import MAX_UNREAD, why_nobody_listens
from runs.core.models import Attachment, CommandRequest, Message, Question, Revision, Run
from runs.core.pull_threads import pull_of
from runs.core.role_output import RoleOutput
from runs.core.selectors import listed_attachments, pending_command, pending_question, plan_editor
from runs.core.states import ACTIVE, AWAITING_DECISION, ENDED, State, can_move
from runs.core.terms import Terms, role_of
from runs.plans.selectors import checklist_of

FORM_MARK = "form"


def state_mark(state: str, since: datetime) -> str:
    return f"{state}-{since.timestamp()}"


@dataclass
class RunPage:
    run: Run
    actor: Actor

    @cached_property
    def check(self) -> SetupCheck | None:
        return SetupCheck(self.run) if self.run.kind == Run.Kind.CHECK else None

    @property
    def role(self) -> str:
        return role_of(self.run).label

    @cached_property
    def terms(self) -> Terms:
        return Terms.model_validate(self.run.terms)

    @cached_property
    def checklist(self) -> ChecklistCard | None:
        checklist = checklist_of(self.run)
        return ChecklistCard(self.run, checklist) if checklist else None

    @cached_property
    def output(self) -> RoleOutput:
        return RoleOutput.of(self.run) if self.run.role else RoleOutput()

    @cached_property
    def measured(self) -> MeasuredPull:
        return MeasuredPull(self.run)

    @property
    def offered_lines(self) -> list[str]:
        """Not while the coder may still change them."""
        return self.output.patch.split("\n")[:-1] if self.revision or self.has_ended else []

    @cached_property
    def pull(self) -> PullPanel | None:
        thread = pull_of(self.run)
        return PullPanel(thread, self.run, self.actor) if thread else None

    @property
    def pull_gives_reason(self) -> bool:
        """The run's last words call the pull request open, and only its panel stays true."""
        return bool(self.run.pull_request_url and self.pull and not self.run.continued_branch)

    @cached_property
    def proposals(self) -> ProposalCard:
        return ProposalCard(self.run, self.may_steer)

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

    @property
    def seconds_in_state(self) -> int:
        return int((timezone.now() - self.run.state_since).total_seconds())

    @cached_property
    def bar(self) -> StageBar:
        return StageBar(self.run)

    @property
    def stage_name(self) -> str:
        return next(stage.name for stage in self.bar.stages if stage.progress == "current")

    @property
    def icon(self) -> str:
        return "icon.svg" if self.tone == "plain" else f"icon-{self.tone}.svg"

    @property
    def is_nearly_spent(self) -> bool:
        return (self.run.budget.cost_usd or 0) * 5 >= self.run.budget.max_cost_usd * 4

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
    def waits_for_monthly_cap(self) -> bool:
        """Resuming would only pause it again."""
        return self.run.state == State.PAUSED and self.run.budget.reached == Cap.MONTHLY

    @property
    def awaits_decision(self) -> bool:
        return self.run.state in AWAITING_DECISION

    @property
    def revision(self) -> Revision | None:
        """None while agents work on the next one: the old evidence would be taken for the new."""
        stands = self.bar.position in (State.AWAITING_PUBLISH_APPROVAL, State.PUBLISHING)
        return self.run.revision if stands or self.has_ended else None

    @cached_property
    def review(self) -> ReviewPage | None:
        return ReviewPage(self.run, self.revision, self.actor) if self.revision else None

    @property
    def review_gives_reason(self) -> bool:
        """It tells of a refused edit beside what was typed."""
        return bool(self.review and self.review.refused and self.review.refused.refusal in self.run.reason)

    @cached_property
    def question(self) -> Question | None:
        return pending_question(self.run)

    @cached_property
    def holds(self) -> list[Hold]:
        return list(holds_in_force().filter(run=self.run)) if self.run.state == State.BLOCKED else []

    @cached_property
    def attachments(self) -> list[Attachment]:
        return list(listed_attachments(self.run))

    @cached_property
    def plan_editor(self) -> str:
        return plan_editor(self.run)

    @cached_property
    def messages(self) -> list[Message]:
        """The timeline has the earlier ones."""
        return list(self.run.messages.order_by("-id")[:MAX_UNREAD])[::-1]

    @property
    def why_nobody_listens(self) -> str:
        return why_nobody_listens(self.run)

    # A poll sends these marks back, and gets only the parts of the page whose mark has changed.

    @property
    def state_mark(self) -> str:
        return state_mark(self.run.state, self.run.state_since)

    @property
    def work_mark(self) -> str:
        """A part with FORM_MARK is never replaced: someone may be reading it, or typing in it."""
        if self.awaits_decision or self.needs_money or self.command or self.question:
            return f"{FORM_MARK}-{self.state_mark}"
        if self.check:
            return f"check-{self.has_ended}-{self.check.report is not None}"
        if self.holds:
            return f"holds-{len(self.holds)}-{self.holds[-1].pk}"
        if self.run.role and self.has_ended:
            return "role-ended"
        plan = zlib.crc32(self.run.plan.encode())
        return f"{self.revision.number if self.revision else 0}-{plan}"
