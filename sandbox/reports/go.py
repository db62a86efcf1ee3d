"""The events of `go test -json`, after lines that say where modules and tests are defined."""

import posixpath
import re
from collections import defaultdict

from pydantic import BaseModel, Field, ValidationError

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report, UnreadableError, lines_of, tail_of
from sandbox.results import Outcome

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_DEFINES = re.compile(r'defines (.{1,1000}?):(?:module\s+"?([^\s"]+)"?|func (\S+))')
_NOT_BUILT = re.compile(r"FAIL\s+(\S{1,1000}) \[(?:build|setup) failed\]")


class _Event(BaseModel):
    action: str = Field(alias="Action")
    package: str = Field(default="", alias="Package", max_length=1000)
    test: str = Field(default="", alias="Test")
    output: str = Field(default="", alias="Output")


class _Reader:
    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self._modules: dict[str, str] = {}
        # For each folder, the file that defines each test.
        self._files: dict[str, dict[str, str]] = defaultdict(dict)
        # For each package that has not ended, what its running tests have printed. "" is the package itself.
        self.running: dict[str, dict[str, str]] = defaultdict(dict)
        self._failed: set[str] = set()
        self._not_built: set[str] = set()
        self._compiler = ""

    def define(self, line: str) -> None:
        if found := _DEFINES.fullmatch(line):
            folder = posixpath.dirname(found[1])
            if found[2]:
                self._modules[found[2]] = folder
            else:
                self._files[folder][found[3]] = found[1]

    def read(self, line: str) -> None:
        try:
            event = _Event.model_validate_json(line) if line.startswith("{") else None
        except ValidationError:
            event = None
        if not (event and event.package):
            # Before 1.24, what the compiler says is plain text among the events.
            self._note_build(event.output if event else f"{line}\n", is_compiler=True)
        elif event.package in self._not_built:
            return
        elif event.action in _OUTCOMES:
            self.end(event.package, event.test, _OUTCOMES[event.action])
        elif event.action == "run" or not event.test or event.test in self.running[event.package]:
            printed = self.running[event.package]
            noise = event.output.lstrip().startswith(("=== ", "--- "))
            printed[event.test] = tail_of(printed.get(event.test, ""), "" if noise else event.output)
            if not event.test:
                self._note_build(event.output, is_compiler=False)
        if len(self.running) + len(self.running.get(event.package if event else "", ())) > MOST_CASES:
            raise UnreadableError("is too large to read")

    def end(self, package: str, test: str, outcome: Outcome) -> None:
        printed = self.running[package].pop(test, "")
        if test:
            self._add(package, test, outcome, printed)
            return
        for name, text in self.running.pop(package).items():
            # Benchmarks start, but report no end.
            if outcome != Outcome.PASSED or not name.startswith("Benchmark"):
                self._add(package, name, Outcome.FAILED, f"{text}{printed}It never ended.")
        if outcome == Outcome.FAILED and package not in self._failed:
            self.cases.add(self._folder(package) or ".", Outcome.FAILED, printed.strip())

    def _note_build(self, text: str, *, is_compiler: bool) -> None:
        if (found := _NOT_BUILT.match(text)) and found[1] not in self._not_built:
            self._not_built.add(found[1])
            self.running.pop(found[1], None)
            folder = self._folder(found[1])
            # A package's test files are compiled together, so none of them ran.
            for file in sorted(set(self._files.pop(folder, {}).values())) or [""]:
                self.cases.add(file or folder or ".", Outcome.NOT_COLLECTED, self._compiler.strip(), file)
        elif is_compiler:
            self._compiler = tail_of(self._compiler, text)

    def _add(self, package: str, test: str, outcome: Outcome, printed: str) -> None:
        folder = self._folder(package)
        file = self._files.get(folder, {}).get(test.partition("/")[0], "")
        if outcome == Outcome.FAILED:
            self._failed.add(package)
        message = "" if outcome == Outcome.PASSED else printed.strip()
        self.cases.add(f"{file or folder or '.'}::{test}", outcome, message, file)

    def _folder(self, package: str) -> str:
        module = package
        while module and module not in self._modules:
            module = module.rpartition("/")[0]
        return f"{self._modules[module]}{package[len(module) :]}".lstrip("/") if module else package


def read_go(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    reader = _Reader(Cases(redactor))
    lines = lines_of(data)
    for line in lines:
        if line == "begin":
            break
        reader.define(line)
    for line in lines:
        reader.read(line)
    unfinished = list(reader.running)
    for package in unfinished:
        reader.end(package, "", Outcome.FAILED)
    return reader.cases.checked("go test", exit_code, "The test report is cut short." if unfinished else "")
