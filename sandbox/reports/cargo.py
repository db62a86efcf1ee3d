"""What `cargo test` prints, after lines that say which program was built from which file."""

import posixpath
import re
from dataclasses import dataclass, field

from pydantic import BaseModel, Field, ValidationError

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report, UnreadableError, inside, lines_of, tail_of
from sandbox.results import Outcome

_PROGRAM = re.compile(r"     Running (?:unittests )?(.{1,1000}) \((.{1,1000})\)|   Doc-tests (\S{1,200})")
_TEST = re.compile(
    r"test (?:(?P<file>\S{1,500}) - (?P<item>.{0,500}?) ?\(line (?P<line>\d{1,9})\)|(?P<name>\S{1,2000}))"
    r"(?: - (?:should panic|compile fail|compile))? \.\.\. ?(?P<result>.*)"
)
_SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;")
_PRINTED = re.compile(r"---- (.{1,2000}) stdout ----")
_RESULTS = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_LONGEST_LINE = 4000


class _Target(BaseModel):
    src_path: str = Field(max_length=1000)


class _Span(BaseModel):
    file_name: str = Field(max_length=1000)


class _Diagnostic(BaseModel):
    rendered: str | None = None
    spans: list[_Span] = []


class _Message(BaseModel):
    target: _Target
    executable: str | None = None
    message: _Diagnostic | None = None


@dataclass
class _Program:
    # Empty for doc tests, each of which names its own file.
    source: str
    title: str
    # By the name that libtest prints: its line, and its outcome if that was on the same line.
    tests: dict[str, tuple[re.Match[str], Outcome | None]] = field(default_factory=dict)
    printed: dict[str, str] = field(default_factory=dict)
    # The test whose captured output is being shown. None until that part begins.
    showing: str | None = None
    started: bool = False
    counts: tuple[int, ...] = ()
    earlier_counts: tuple[int, ...] = (0, 0, 0)
    failed: bool = False
    last_words: str = ""

    def read(self, line: str) -> None:
        self.last_words = tail_of(self.last_words, f"{line}\n")
        if re.fullmatch(r"running \d+ tests?", line) and (self.counts or not self.started):
            # Doc tests come in two rounds from the 2024 edition on.
            if self.showing is None or not self.source:
                self.earlier_counts = self.totals
                self.started, self.counts, self.showing = True, (), None
        elif summary := _SUMMARY.match(line):
            self.counts = tuple(map(int, summary.groups()))
        elif line.startswith(("error: test failed", "error: doctest failed")):
            self.failed = True
        elif line in ("failures:", "successes:") and self.started:
            self.showing = ""
        elif self.showing is not None:
            self._read_details(line)
        elif self.started and (test := _TEST.match(line, max(line.find("test "), 0))):
            name = test["name"] or f"{test['file']} - {test['item']} (line {test['line']})".replace("  ", " ")
            outcome = _RESULTS.get(test["result"].partition(",")[0].partition(" <")[0])
            if self.tests.get(name, (None, None))[1] != Outcome.FAILED:
                self.tests[name] = test, outcome
        if len(self.tests) > MOST_CASES:
            raise UnreadableError("is too large to read")

    @property
    def totals(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(self.earlier_counts, self.counts or (0, 0, 0), strict=True)))

    def _read_details(self, line: str) -> None:
        if (header := _PRINTED.fullmatch(line)) and header[1] in self.tests:
            self.showing = header[1]
        elif self.showing:
            self.printed[self.showing] = tail_of(self.printed.get(self.showing, ""), f"{line}\n")
        elif (name := line.removeprefix("    ")) in self.tests and self.tests[name][1] is None:
            # Its own output came between its name and its result, but the closing list has it.
            self.tests[name] = self.tests[name][0], Outcome.FAILED


class _Reader:
    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self.problem = ""
        self._places = {"root": "", "workspace": ""}
        self._files: set[str] = set()
        self._sources: dict[str, str] = {}

    def define(self, line: str) -> None:
        kind, _, value = line.partition(" ")
        if kind in self._places:
            self._places[kind] = value[:1000]
        elif kind == "file":
            self._files.add(value)
        elif line.startswith("{"):
            try:
                built = _Message.model_validate_json(line)
            except ValidationError:
                return
            source = self._path(built.target.src_path)
            if built.executable:
                self._sources[posixpath.basename(built.executable)] = source
            elif built.message:
                for file in {
                    source,
                    *(self._path(span.file_name) for span in built.message.spans),
                } & self._files:
                    self.cases.add(file, Outcome.NOT_COLLECTED, built.message.rendered or "", file)

    def begin(self, header: re.Match[str]) -> _Program:
        if header[3]:
            return _Program("", f"{header[3]} (doc)")
        source = self._sources.get(posixpath.basename(header[2])) or header[1]
        return _Program(source, source)

    def end(self, program: _Program) -> None:
        outcomes = []
        # Doc tests that share a name are numbered by their order in the file, which outlasts other edits.
        for name, (test, said) in sorted(program.tests.items(), key=lambda one: int(one[1][0]["line"] or 0)):
            outcomes.append(outcome := said or (Outcome.PASSED if program.counts else Outcome.FAILED))
            message = "" if outcome == Outcome.PASSED else program.printed.get(name, "").strip()
            if test["file"]:
                file = self._path(test["file"])
                self.cases.add_new(
                    f"{file}::{test['item']} (doc)".replace(":: ", "::"), outcome, message, file
                )
            else:
                self.cases.add(f"{program.title}::{name}", outcome, message, self._file(program.source, name))
        seen = tuple(map(outcomes.count, _RESULTS.values()))
        if program.failed and not (program.counts and Outcome.FAILED in outcomes):
            self.cases.add(program.title, Outcome.FAILED, program.last_words.strip(), program.source)
        elif not program.started:
            # A program with a harness of its own counts as one test.
            if program.source:
                self.cases.add(program.title, Outcome.PASSED, "", program.source)
        elif not program.counts:
            self.problem = "A test program ended before it had run all its tests."
        elif any(listed < counted for listed, counted in zip(seen, program.totals, strict=True)):
            self.problem = "A test program counts results that it does not list."

    def _path(self, path: str) -> str:
        return inside(self._places["root"], posixpath.join(self._places["workspace"], path))

    def _file(self, source: str, test: str) -> str:
        modules = test.split("::")[:-1][:10]
        for count in range(len(modules), 0, -1):
            stem = posixpath.join(posixpath.dirname(source), *modules[:count])
            if found := self._files & {f"{stem}.rs", f"{stem}/mod.rs"}:
                return min(found)
        return source


def read_cargo(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    reader = _Reader(Cases(redactor))
    lines = lines_of(data)
    for line in lines:
        if line == "begin":
            break
        reader.define(line)
    program: _Program | None = None
    for line in (line[:_LONGEST_LINE] for line in lines):
        # What a failed test printed is shown before its program's summary, and can look like anything.
        quoted = program and program.showing and not program.counts and not program.failed
        if not quoted and (header := _PROGRAM.fullmatch(line)):
            if program:
                reader.end(program)
            program = reader.begin(header)
        elif program:
            program.read(line)
    if program:
        # A program with its own harness says nothing when it is killed.
        program.failed |= exit_code is None
        reader.end(program)
    return reader.cases.checked("cargo test", exit_code, reader.problem)
