"""What all report formats share."""

import hashlib
import io
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from policy import Redactor
from sandbox.output import clean
from sandbox.results import CaseResult, Outcome

MOST_CASES = 200_000
# A format names a suite or a file once and each test repeats it, so a small report can stand for gigabytes.
MOST_CHARACTERS = 96_000_000
_LONGEST_LINE = 256 * 1024
_LONGEST_ID = 1000
_LONGEST_MESSAGE = 2000
_BEST_FIRST = (Outcome.PASSED, Outcome.SKIPPED, Outcome.NOT_COLLECTED, Outcome.FAILED)


@dataclass(frozen=True)
class Report:
    cases: dict[str, CaseResult]
    # Why the cases cannot be trusted.
    problem: str = ""
    notes: tuple[str, ...] = ()
    # False when the whole command counts as one test.
    per_test: bool = True


class UnreadableError(Exception):
    """The message completes "The test report ..."."""


class Cases:
    """Collects results as bounded, redacted text. A test that is reported twice keeps its worse outcome."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.by_id: dict[str, CaseResult] = {}
        self._seen: Counter[str] = Counter()
        self._characters = 0

    def add_new(self, test: str, outcome: Outcome, message: str = "", file: str = "") -> None:
        """For runners that let two tests share a name: the later ones are numbered."""
        self._seen[test] += 1
        self.add(test if self._seen[test] == 1 else f"{test} #{self._seen[test]}", outcome, message, file)

    def checked(self, runner: str, exit_code: int | None, problem: str = "") -> Report:
        """The report, held against the exit code. `problem` is one that the reader found."""
        outcomes = {case.outcome for case in self.by_id.values()}
        failures = bool(outcomes & {Outcome.FAILED, Outcome.NOT_COLLECTED})
        if exit_code is None:
            problem = f"{runner} was killed before it finished."
        elif not problem and failures != (exit_code != 0):
            problem = f"{runner} ended with exit code {exit_code}, but its report has "
            problem += "a failure." if failures else "no failure."
        elif not problem and not outcomes:
            problem = f"{runner} ended with exit code 0 having run no test."
        return Report(self.by_id, problem)

    def add(self, test: str, outcome: Outcome, message: str = "", file: str = "") -> None:
        self._characters += len(test) + len(message) + len(file)
        if len(self.by_id) > MOST_CASES or self._characters > MOST_CHARACTERS:
            raise UnreadableError("is too large to read")
        # JSON can spell half of a surrogate pair, which no database stores.
        test, message, file = (text.encode(errors="replace").decode() for text in (test, message, file))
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
    return Report(
        cases.by_id, notes=("The whole command counts as one test, by its exit code.",), per_test=False
    )


def lines_of(data: bytes) -> Iterator[str]:
    """Each line is cut to a length that a pattern can be tried on."""
    for number, line in enumerate(io.BytesIO(data)):
        if number > 10 * MOST_CASES:
            raise UnreadableError("is too large to read")
        yield line[:_LONGEST_LINE].decode(errors="replace").rstrip("\r\n")


def inside(root: str, path: str) -> str:
    """The path from `root`. Empty for one that lies elsewhere."""
    relative = posixpath.normpath(path.removeprefix(f"{root}/") if root else path)
    return "" if relative.partition("/")[0] in ("", ".", "..") else relative


def tail_of(text: str, line: str) -> str:
    """Adds a line to a message that must not grow without end."""
    return f"{text[-2 * _LONGEST_MESSAGE :]}{line[: 2 * _LONGEST_MESSAGE]}"
