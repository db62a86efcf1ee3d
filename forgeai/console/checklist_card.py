"""A run's plan file as its page shows it."""

from dataclasses import dataclass
from functools import cached_property

from runs.core.models import Run
from runs.core.states import ENDED
from runs.plans.files import Mark
from runs.plans.models import Checklist, Item
from runs.plans.selectors import failed_item

LOOKS = {
    Mark.OPEN: ("plain", "To do"),
    Mark.DOING: ("busy", "Under way"),
    Mark.DONE: ("good", "Done"),
    Mark.FAILED: ("bad", "Failed"),
}


@dataclass
class ChecklistCard:
    run: Run
    checklist: Checklist

    @cached_property
    def rows(self) -> list[tuple[Item, str, str]]:
        """Each with its tone, and its state in words."""
        return [(item, *self.look_of(item)) for item in self.checklist.items.all()]

    @property
    def done(self) -> int:
        return sum(item.state == Mark.DONE for item, _, _ in self.rows)

    @cached_property
    def failed(self) -> Item | None:
        return failed_item(self.run, self.checklist)

    def look_of(self, item: Item) -> tuple[str, str]:
        is_current = item.line == self.checklist.current_line and self.run.state not in ENDED
        if item.is_skipped:
            return "bad", "Skipped"
        if item.state == Mark.DOING and not is_current:
            return "warn", "Begun"
        return ("good", "Done before") if item.first_state == Mark.DONE else LOOKS[Mark(item.state)]
