"""The JSON lines that our pytest runner writes, checked against pytest's exit code."""

import io
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report
from sandbox.results import Outcome

_LONGEST_LINE = 1024 * 1024
_ALL_PASSED, _SOME_FAILED, _NONE_FOUND = 0, 1, 5
_OTHER_EXITS = {
    2: "was interrupted",
    3: "had an internal error",
    4: "could not use its arguments or conftest",
}


class _Started(BaseModel):
    event: Literal["started"]
    id: str


class _Result(BaseModel):
    event: Literal["result"]
    id: str
    outcome: Outcome
    message: str = ""


class _Finished(BaseModel):
    event: Literal["finished"]
    collected: int = Field(ge=0, le=10**9)
    ran: int = Field(ge=0, le=10**9)


_Record = Annotated[_Started | _Result | _Finished, Field(discriminator="event")]
_LINE: TypeAdapter[_Record] = TypeAdapter(_Record)


def read_pytest(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    cases = Cases(redactor)
    running: dict[str, None] = {}
    finished: _Finished | None = None
    for number, line in enumerate(io.BytesIO(data)):
        if number > 2 * MOST_CASES or len(line) > _LONGEST_LINE:
            return Report({}, problem="The test report is too large to read.")
        try:
            record = _LINE.validate_json(line)
        except ValidationError:
            return Report({}, problem="The test report is unreadable.")
        if finished:
            return Report({}, problem="The test report goes on after its end.")
        if isinstance(record, _Started):
            running[record.id] = None
        elif isinstance(record, _Result):
            running.pop(record.id, None)
            cases.add(record.id, record.outcome, record.message, _file(record.id))
        else:
            finished = record
    for test in running:
        cases.add(test, Outcome.FAILED, "pytest ended while this test was running.", _file(test))
    problem = _disagreement({case.outcome for case in cases.by_id.values()}, finished, exit_code)
    return Report(cases.by_id, problem, () if cases.by_id or problem else ("pytest found no tests.",))


def _file(test: str) -> str:
    return test.partition("::")[0]


def _disagreement(outcomes: set[Outcome], finished: _Finished | None, exit_code: int | None) -> str:
    if exit_code is None:
        return "pytest was killed before it finished."
    if exit_code not in (_ALL_PASSED, _SOME_FAILED, _NONE_FOUND):
        return f"pytest {_OTHER_EXITS.get(exit_code, 'ended abnormally')} (exit code {exit_code})."
    if finished is None:
        return f"pytest ended with exit code {exit_code} but left no complete report."
    if finished.ran < finished.collected:
        return f"pytest collected {finished.collected} tests but ran {finished.ran}."
    failures = bool(outcomes & {Outcome.FAILED, Outcome.NOT_COLLECTED})
    if failures != (exit_code == _SOME_FAILED):
        return f"pytest's exit code is {exit_code}, but its report has {'a' if failures else 'no'} failure."
    if exit_code == _NONE_FOUND and Outcome.PASSED in outcomes:
        return "pytest's exit code says that it found no tests, but its report has some."
    if exit_code == _ALL_PASSED and not outcomes:
        return "pytest ended with exit code 0 having run no test."
    return ""
