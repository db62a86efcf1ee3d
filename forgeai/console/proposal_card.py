"""A run's proposals, as its page shows them."""

from dataclasses import dataclass
from functools import cached_property

from runs.automation.models.proposals import Proposal
from runs.automation.proposals.lapsing import STOPPED
from runs.automation.proposals.texts import shown_text
from runs.core.models import Run

TONES: dict[str, str] = {
    Proposal.Status.OPEN: "warn",
    Proposal.Status.ACCEPTED: "busy",
    Proposal.Status.DONE: "good",
    Proposal.Status.REFUSED: "bad",
}


@dataclass(frozen=True)
class Shown:
    row: Proposal
    text: str
    tone: str
    # On the forge. Both forges lead from an issue's address to the pull request of that number.
    link: str


@dataclass
class ProposalCard:
    run: Run
    may_steer: bool

    @cached_property
    def rows(self) -> list[Proposal]:
        return list(self.run.proposals.order_by("pk")) if self.run.repository.has_pull_requests else []

    @property
    def shown(self) -> list[Shown]:
        issues = f"{self.run.repository.source}/issues"
        return [
            Shown(row, shown_text(row), TONES.get(row.status, "plain"), f"{issues}/{row.number}")
            for row in self.rows
        ]

    @property
    def may_decide(self) -> bool:
        return self.may_steer and self.run.state not in STOPPED

    @property
    def open(self) -> list[Proposal]:
        return [row for row in self.rows if row.needs_decision]

    @property
    def has_open_issues(self) -> bool:
        return any(row.kind == Proposal.Kind.ISSUE for row in self.open)

    @property
    def is_moving(self) -> bool:
        """A worker is about to change one of them."""
        is_lapsing = self.run.state in STOPPED and bool(self.open)
        return is_lapsing or any(row.status == Proposal.Status.ACCEPTED for row in self.rows)

    @property
    def mark(self) -> str:
        return "-".join(f"{row.status[:3]}{len(row.problem)}" for row in self.rows)
