"""What all report formats share."""

import hashlib
from dataclasses import dataclass

from policy import Redactor
from sandbox.output import clean
from sandbox.results import CaseResult, Outcome

MOST_CASES = 200_000
_LONGEST_ID = 1000
_LONGEST_MESSAGE = 2000
_BEST_FIRST = (Outcome.PASSED, Outcome.SKIPPED, Outcome.NOT_COLLECTED, Outcome.FAILED)


@dataclass(frozen=True)
class Report:
    cases: dict[str, CaseResult]
    # Why the cases cannot be trusted.
    problem: str = ""
    notes: tuple[str, ...] = ()


class Cases:
    """Collects results as bounded, redacted text. A test that is reported twice keeps its worse outcome."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.by_id: dict[str, CaseResult] = {}

    def add(self, test: str, outcome: Outcome, message: str = "", file: str = "") -> None:
        name = clean(test, self._redactor, _LONGEST_ID)
        if len(test) > _LONGEST_ID:
            # Two long ids may differ only in the part that was cut.
            name += f" #{hashlib.sha256(test.encode()).hexdigest()[:12]}"
        earlier = self.by_id.get(name)
        if earlier is None or _BEST_FIRST.index(outcome) > _BEST_FIRST.index(earlier.outcome):
            self.by_id[name] = CaseResult(
                outcome=outcome,
                message=message and clean(message, self._redactor, _LONGEST_MESSAGE),
                file=file and clean(file, self._redactor, _LONGEST_ID),
            )


def whole_command(command: str, exit_code: int | None, redactor: Redactor) -> Report:
    cases = Cases(redactor)
    if exit_code == 0:
        cases.add(command, Outcome.PASSED)
    else:
        cases.add(command, Outcome.FAILED, "Killed." if exit_code is None else f"Exit code {exit_code}.")
    return Report(cases.by_id, notes=("The whole command counts as one test, by its exit code.",))
