"""Jest's JSON, which Vitest and our reporter for node:test write too. A line with the root comes first."""

import re

from pydantic import BaseModel, Field, ValidationError

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report, UnreadableError, inside
from sandbox.results import Outcome

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_LONGEST_PATH = 4096


class _Test(BaseModel):
    title: str
    status: str
    ancestors: list[str] = Field(default=[], alias="ancestorTitles", fail_fast=True)
    failures: list[str] | None = Field(default=None, alias="failureMessages", fail_fast=True)


class _File(BaseModel):
    name: str = Field(max_length=_LONGEST_PATH)
    status: str = ""
    message: str | None = None
    tests: list[_Test] = Field(alias="assertionResults", fail_fast=True)


class _Results(BaseModel):
    files: list[_File] = Field(alias="testResults", fail_fast=True)


def read_jest(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    root, _, document = data.partition(b"\n")
    # Parsed, a great many small values take far more memory than their text.
    if sum(map(document.count, (b"{", b"[", b","))) > 20 * MOST_CASES:
        raise UnreadableError("is too large to read")
    try:
        results = _Results.model_validate_json(document)
    except ValidationError:
        raise UnreadableError("is unreadable") from None
    cases = Cases(redactor)
    for file in results.files:
        path = inside(root[:_LONGEST_PATH].decode(errors="replace"), file.name)
        for test in file.tests:
            name = "::".join(filter(None, (path or file.name, " > ".join([*test.ancestors, test.title]))))
            message = _COLOUR.sub("", "\n".join(test.failures or ()))
            cases.add_new(name, _OUTCOMES.get(test.status, Outcome.SKIPPED), message, path)
        if file.status == "failed" and all(test.status != "failed" for test in file.tests):
            outcome = Outcome.FAILED if file.tests else Outcome.NOT_COLLECTED
            cases.add(path or file.name, outcome, _COLOUR.sub("", file.message or "").strip(), path)
    return cases.checked("The test runner", exit_code)
