"""The Test Anything Protocol, with subtests by indentation."""

import re

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report, UnreadableError, lines_of
from sandbox.results import Outcome

_RESULT = re.compile(r"((?:    ){0,20})(not )?ok(?:$| )(\d{0,9}) ?(?:- ?)?(.*)")
_DIRECTIVE = re.compile(r"(?:^|\s)# ?(?:skip|todo)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: #.*)?")
_LONGEST_NAME = 2000


def is_tap(data: bytes) -> bool:
    """Many programs print "ok". Only a plan beside it, or one that says there are no tests, means TAP."""
    planned = re.search(rb"^(1\.\.\d+( #.*)?|TAP version \d+)\r?$", data, re.MULTILINE)
    return bool(planned and re.search(rb"^((not )?ok\b|1\.\.0\b|Bail out!)", data, re.MULTILINE))


def read_tap(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    """Several documents in a row, as a loop over test scripts prints them, count as one."""
    # A subtest comes before the line that names its parent, so names are completed from the end.
    results: list[tuple[int, str, Outcome]] = []
    planned, ran, problem, block_end = 0, 0, "", ""
    for line in lines_of(data):
        if len(results) > MOST_CASES:
            raise UnreadableError("is too large to read")
        if block_end and line.startswith(block_end[:-3]):
            block_end = "" if line == block_end else block_end
            continue
        block_end = f"{line[:-3]}..." if line.startswith(" ") and line.lstrip() == "---" else ""
        if plan := _PLAN.fullmatch(line):
            planned += int(plan[1])
        elif line.lstrip().startswith("Bail out!"):
            problem = "The tests bailed out."
        elif result := _RESULT.fullmatch(line):
            name, *directive = _DIRECTIVE.split(result[4][:_LONGEST_NAME], maxsplit=1)
            outcome = Outcome.SKIPPED if directive else Outcome.FAILED if result[2] else Outcome.PASSED
            ran += not result[1]
            # Some producers add the time taken, which would give the test a new id in every run.
            name = re.sub(r" # time=\S+$| in \d+ms$", "", name).strip()
            results.append((len(result[1]) // 4, name or f"test {result[3] or len(results) + 1}", outcome))
    named: list[tuple[str, Outcome]] = []
    parents: list[str] = []
    for depth, name, outcome in reversed(results):
        parents[depth:] = [name]
        named.append((" > ".join([*(parent[:100] for parent in parents[:-1][-4:]), name]), outcome))
    cases = Cases(redactor)
    for name, outcome in reversed(named):
        cases.add_new(name, outcome)
    if not problem and planned != ran:
        problem = f"The tests' plan is for {planned}, but {ran} ran."
    return cases.checked("The command", exit_code, problem)
