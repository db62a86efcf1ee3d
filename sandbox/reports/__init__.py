"""Reads what a test runner reported. The code under test could have written every byte of it."""

from collections.abc import Callable

from policy import Redactor
from sandbox.reports.base import Report, whole_command
from sandbox.reports.pytest import read_pytest
from sandbox.toolchains import Recipe

__all__ = ["Report", "read_report"]

_READERS: dict[str, Callable[[bytes, int | None, Redactor], Report]] = {"pytest": read_pytest}


def read_report(recipe: Recipe, data: bytes | None, exit_code: int | None, redactor: Redactor) -> Report:
    """`data` is None when the report was too large to keep, `exit_code` when the run was killed."""
    if not recipe.per_test:
        return whole_command(recipe.test_command, exit_code, redactor)
    if data is None:
        return Report({}, problem="The test report is too large to read.")
    return _READERS[recipe.report](data, exit_code, redactor)
