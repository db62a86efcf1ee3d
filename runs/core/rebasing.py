"""What a run remembers of its rebases."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from runs.core.models import Run, Turn


class Review(BaseModel):
    """What a change had earned before it was rebased."""

    verdict: str
    notes: str
    credited_to: list[str] = []


class Rebasing(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Of the last rebase: the run's stage, and its revision's id, or 0. None if there was no rebase.
    stage: int = 0
    revision_id: int | None = None
    # The stale gate has had its one turn on the way to the next revision.
    is_spent: bool = False
    # A pull request that the run waited for was merged.
    is_due: bool = False
    review: Review | None = None
    # By path: Conflict.own_dividers of the marked files. None if there never was a conflict.
    marked: dict[str, int] | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        stored = cls.model_validate(run.rebasing)
        if stored.revision_id == (run.revision_id or 0):
            return stored
        return stored.model_copy(update={"is_spent": False, "review": None})

    def changed(self, **changes: Any) -> dict[str, Any]:
        return self.model_copy(update=changes).model_dump(mode="json")


def standing_review(run: Run) -> Review | None:
    """It stands for the rebased change until the coder works again."""
    rebasing = Rebasing.of(run)
    coded_since = Turn.objects.filter(run=run, conversation="coder", stage__gt=rebasing.stage)
    return rebasing.review if rebasing.review and not coded_since.exists() else None
