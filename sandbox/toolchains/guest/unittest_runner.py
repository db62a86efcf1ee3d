"""Runs `python -m unittest`, and writes the same report as for pytest, with ids of the same form."""

from __future__ import annotations

import json
import os
import re
import sys
import unittest
from pathlib import Path
from typing import Any

from python_report import (  # type: ignore[import-not-found]
    KIT,
    PROJECT,
    Writer,
    describe_failure,
    frames_of,
    in_repository,
)

NONE_FOUND = 5
WRITER = Writer()
SELECTORS = [os.path.normpath(text) for text in json.loads((KIT / "selectors.json").read_text())]


def file_of(module: str) -> str:
    """Also for a module that could not be imported."""
    known = getattr(sys.modules.get(module), "__file__", None)
    stem = module.replace(".", "/")
    guesses = (f"{folder}/{stem}{end}" for folder in sys.path for end in (".py", "/__init__.py"))
    path = known or next(filter(os.path.isfile, guesses), None)
    return os.path.relpath(path, PROJECT) if path and in_repository(path) else module


def is_placeholder(test: Any) -> bool:
    """unittest makes one for a module that failed or skipped while it was imported."""
    return type(test).__module__ == "unittest.loader"


def id_of(test: Any) -> str:
    if is_placeholder(test):
        return file_of(test._testMethodName)
    kind = type(test)
    if kind.__module__ in ("doctest", "unittest.case"):
        return str(test.id())
    return f"{file_of(kind.__module__)}::{kind.__qualname__}::{test._testMethodName}"


def flatten(suite: Any) -> list[Any]:
    return [test for part in suite for test in flatten(part)] if hasattr(suite, "__iter__") else [suite]


def is_selected(test: Any) -> bool:
    name = id_of(test)
    return any(
        chosen in (".", name)
        or name.startswith((f"{chosen}::", f"{chosen}/"))
        or (is_placeholder(test) and chosen.startswith(f"{name}::"))
        for chosen in SELECTORS
    )


def explain(error: Any, output: str = "") -> str:
    text = f"{error[0].__name__}: {error[1]}"
    return str(describe_failure(text, frames_of(error[1].with_traceback(error[2])), output))


class Result(unittest.TextTestResult):
    # The tests that have not run yet.
    waiting: dict[int, Any]
    outcome = ("", "")

    def note(self, outcome: str, message: str = "") -> None:
        if self.outcome[0] != "failed":
            self.outcome = (outcome, message)

    def settle(self, test: Any, outcome: str, message: str) -> None:
        self.waiting.pop(id(test), None)
        outcome = "not_collected" if outcome == "failed" and is_placeholder(test) else outcome
        WRITER.result(id_of(test), outcome, message)

    def note_for(self, test: Any, outcome: str, message: str) -> None:
        """A fixture of a class or module stands for the tests that it kept from running."""
        if isinstance(test, unittest.TestCase):
            self.note(outcome, message)
            return
        owner = re.sub(r".*\((.*)\)", r"\1", test.id())
        kinds = ((one, type(one)) for one in self.waiting.values())
        kept_back = [one for one, k in kinds if owner in (k.__module__, f"{k.__module__}.{k.__qualname__}")]
        if not (kept_back and test.id().startswith("setUp")):
            WRITER.result(test.id(), outcome, message)
            return
        for one in kept_back:
            self.settle(one, outcome, message)

    def startTest(self, test: Any) -> None:
        super().startTest(test)
        self.outcome = ("", "")
        WRITER.write(event="started", id=id_of(test))

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        self.settle(test, self.outcome[0] or "skipped", self.outcome[1])
        self.outcome = ("", "")

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        self.note("passed")

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self.note_for(test, "failed", explain(err))

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self.note_for(test, "failed", explain(err))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            self.note("failed", explain(err))

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        self.note_for(test, "skipped", str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.note("skipped", "Expected to fail.")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        self.note("failed", "It passed, but is marked as expected to fail.")


class Runner(unittest.TextTestRunner):
    resultclass = Result  # type: ignore[assignment]

    def run(self, test: Any) -> Any:
        self.failfast = False
        tests = [one for one in flatten(test) if not SELECTORS or is_selected(one)]
        waiting = Result.waiting = {id(one): one for one in tests}
        collected = len(waiting)
        result = super().run(unittest.TestSuite(tests) if SELECTORS else test)
        WRITER.write(event="finished", collected=collected, ran=collected - len(waiting))
        sys.exit(int(not result.wasSuccessful()) if collected else NONE_FOUND)


if __name__ == "__main__":
    # As `python -m` does. The real unittest is loaded already, whatever the repository holds.
    sys.path[:] = [str(PROJECT), *(path for path in sys.path if Path(path) != KIT)]
    del sys.modules["python_report"]
    unittest.main(module=None, argv=["python -m unittest", *sys.argv[1:]], testRunner=Runner)
