"""What a role gives besides a change, or in place of one."""

import re
from typing import Self

from pydantic import BaseModel

from runs.core.models import Run
from runs.core.states import Verdict

PULL_NUMBER = re.compile(r"(?:(?<![\w/])#|/pulls?/)([1-9][0-9]{0,9})\b")


class Part(BaseModel):
    """One of the issues into which the product manager split a task."""

    title: str
    body: str
    # Earlier parts, counting from 1.
    depends_on: list[int] = []
    # The issue that covers it already, so that none was proposed.
    existing_issue: int | None = None
    # The run that had proposed it already.
    earlier_run: int | None = None


class PullReview(BaseModel):
    number: int
    head_commit: str = ""
    # Changed paths that neither the model nor the tests saw.
    left_out: list[str] = []
    # Measured.
    verdict: Verdict | None = None
    # The model's: approve or request_changes.
    opinion: str | None = None


class RoleOutput(BaseModel):
    parts: list[Part] = []
    review: PullReview | None = None
    # By protected path: a patch against the base, which is never pushed.
    offered: dict[str, str] = {}

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls.model_validate(run.output)

    @property
    def patch(self) -> str:
        return "".join(self.offered[path] for path in sorted(self.offered))

    def stored(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_defaults=True)


def pull_named_in(task: str) -> int:
    """0 if there is none."""
    return int(found[1]) if (found := PULL_NUMBER.search(task)) else 0


def pin_review(run: Run, number: int, head_commit: str) -> None:
    """What is pushed after a writer asked for the review is not theirs to answer for, so it does not run."""
    run.output = RoleOutput(review=PullReview(number=number, head_commit=head_commit)).stored()
    run.save(update_fields=["output"])
