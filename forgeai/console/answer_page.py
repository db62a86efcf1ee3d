"""A reviewer's evidence, in the shape that templates/review/tests.html takes."""

from dataclasses import dataclass
from functools import cached_property

from forgeai.console.review.results_table import ResultGroup, result_groups, totals
from runs.core.evidence import Evidence
from runs.core.models import Run


@dataclass
class MeasuredPull:
    run: Run

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.model_validate(self.run.evidence)

    @cached_property
    def results(self) -> list[ResultGroup]:
        return result_groups(self.run, self.evidence)

    @property
    def totals(self) -> list[list[tuple[int, str]]]:
        return totals(self.evidence)
