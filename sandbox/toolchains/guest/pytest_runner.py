"""Runs pytest with a plugin that writes each result as a line of JSON.

Unlike `--junitxml`, this report has real node ids, is written as the tests go, and has no option that a
repository's `addopts` could use to move, rename or drop it.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

KIT = Path(os.environ["FORGEAI_KIT"])
ROOT = Path(os.environ["FORGEAI_PROJECT"])
LONG_MESSAGES = 500


def in_repository(path: object) -> bool:
    resolved = Path(str(path)).resolve()
    return ROOT in (resolved, *resolved.parents)


def import_pytest() -> Any:
    """The installed one, even if the repository has a `pytest.py`."""
    outside = [path for path in sys.path if not in_repository(path)]
    for name in ("_pytest", "pytest"):
        spec = PathFinder.find_spec(name, outside)
        if spec and spec.loader and name not in sys.modules:
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    return importlib.import_module("pytest")


def shorten(text: str, limit: int) -> str:
    """Cuts between words, since half of a secret would not be recognised and redacted."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2].rsplit(None, 1)[:-1], text[-limit // 2 :].split(None, 1)[1:]
    return " ".join([*head, "...", *tail])


def explain(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"Expected to fail. {report.wasxfail}".strip()
    if isinstance(report.longrepr, (tuple, list)):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        return str(report.longreprtext)
    return f"{crash.message}\n{os.path.relpath(crash.path, ROOT)}:{crash.lineno}"


def make_recorder(pytest: Any, selectors: list[str]) -> object:
    report_file = os.open(KIT / "report", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    # Tests replace these functions, and fork.
    dumps, append, getpid, process = json.dumps, os.write, os.getpid, os.getpid()
    all_distributions = metadata.distributions

    def write(**record: object) -> None:
        if getpid() == process:
            append(report_file, dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")

    # While pytest looks for plugins, a `*.dist-info` folder in the repository is not a distribution.
    metadata.distributions = lambda **filters: (
        found for found in all_distributions(**filters) if not in_repository(found.locate_file(""))
    )

    class Recorder:
        def __init__(self) -> None:
            self.prefix = ""
            self.outcomes: dict[str, tuple[str, str]] = {}
            self.ran = 0
            self.explained = 0

        @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_load_initial_conftests(self) -> None:
            metadata.distributions = all_distributions

        @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_configure(self, config: Any) -> None:
            root = Path(str(getattr(config, "rootpath", None) or config.rootdir))
            if ROOT in root.parents:
                self.prefix = f"{root.relative_to(ROOT)}/"
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
            if selectors:
                config.args = selectors

        def pytest_collectreport(self, report: Any) -> None:
            if not report.passed:
                self.record(report.nodeid, "not_collected" if report.failed else "skipped", explain(report))

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            write(event="started", id=self.test_id(nodeid))

        def pytest_runtest_logreport(self, report: Any) -> None:
            test = report.nodeid
            if report.failed:
                if self.outcomes.get(test, ("",))[0] != "failed":
                    self.outcomes[test] = ("failed", explain(report))
            elif hasattr(report, "context"):
                return  # A subtest counts only when it fails.
            elif report.skipped or hasattr(report, "wasxfail"):
                self.outcomes.setdefault(test, ("skipped", explain(report)))
            elif report.passed and report.when == "call":
                self.outcomes.setdefault(test, ("passed", ""))

        def pytest_runtest_logfinish(self, nodeid: str) -> None:
            self.ran += 1
            self.record(nodeid, *self.outcomes.pop(nodeid, ("skipped", "The test's body did not run.")))

        def pytest_sessionfinish(self, session: Any) -> None:
            # A test whose xdist worker crashed has a report and no finish.
            for nodeid in list(self.outcomes):
                self.pytest_runtest_logfinish(nodeid)
            write(event="finished", collected=session.testscollected, ran=self.ran)

        def record(self, nodeid: str, outcome: str, message: str) -> None:
            self.explained += outcome in ("failed", "not_collected")
            message = shorten(message, 4000 if self.explained <= LONG_MESSAGES else 200)
            write(event="result", id=self.test_id(nodeid), outcome=outcome, message=message)

        def test_id(self, nodeid: str) -> str:
            """Relative to the repository, also where pytest's root is a folder inside it."""
            return f"{self.prefix}{nodeid}" or "."

    return Recorder()


def main() -> int:
    sys.path[:] = [path for path in sys.path if Path(path) != KIT]
    pytest = import_pytest()
    # As `python -m pytest` does, for tests that import from the root.
    sys.path.insert(0, str(ROOT))
    selectors = json.loads((KIT / "selectors.json").read_text())
    return int(pytest.main([*sys.argv[1:], *selectors], plugins=[make_recorder(pytest, selectors)]))


if __name__ == "__main__":
    sys.exit(main())
