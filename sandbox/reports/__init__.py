"""Reads what a test runner reported. The code under test could have written every byte of it."""

from collections.abc import Callable
from dataclasses import replace

from policy import Redactor
from sandbox.reports.base import Report, UnreadableError, whole_command
from sandbox.reports.cargo import read_cargo
from sandbox.reports.go import read_go
from sandbox.reports.jest import read_jest
from sandbox.reports.junit import read_junit
from sandbox.reports.pytest import read_pytest
from sandbox.reports.tap import is_tap, read_tap
from sandbox.results import Outcome
from sandbox.toolchains import Recipe

__all__ = ["Report", "read_report"]

_READERS: dict[str, Callable[[bytes, int | None, Redactor], Report]] = {
    "pytest": read_pytest,
    "junit": read_junit,
    "tap": read_tap,
    "jest": read_jest,
    "go": read_go,
    "cargo": read_cargo,
}
# The formats of commands that may do more than run tests, such as `eslint . && jest`.
_OF_SCRIPTS = ("junit", "tap", "jest")


def read_report(
    recipe: Recipe, data: bytes | None, exit_code: int | None, redactor: Redactor, tap: bytes = b""
) -> Report:
    """`data` is None when the report was too large to keep, `exit_code` when the run was killed.

    `tap` holds the lines of the output that could be TAP.
    """
    kind: str = recipe.report
    if kind == "exit_code" and data != b"":
        kind = "junit"
    elif kind == "exit_code" and is_tap(tap):
        kind, data = "tap", tap
    elif kind == "exit_code":
        return whole_command(recipe.test_command, exit_code, redactor)
    try:
        if data is None:
            raise UnreadableError("is too large to read")
        if not data and kind in _OF_SCRIPTS:
            raise UnreadableError("is missing")
        report = _READERS[kind](data, exit_code, redactor)
    except UnreadableError as error:
        report = Report({}, problem=f"The test report {error}.")
    explained = any(case.outcome in (Outcome.FAILED, Outcome.NOT_COLLECTED) for case in report.cases.values())
    if kind in _OF_SCRIPTS and exit_code and not explained:
        # A report must never make a failed command look better than its exit code alone would.
        failure = whole_command(recipe.test_command, exit_code, redactor).cases
        return replace(report, cases=report.cases | failure)
    return report
