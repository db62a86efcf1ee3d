"""Turns what came back from a job into a result for people and for the verdict."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox import scripts
from sandbox.environments import Environment
from sandbox.errors import InstallError
from sandbox.execution import Execution, Executor, describe_limit
from sandbox.output import clean
from sandbox.reports import Report, read_report
from sandbox.results import CaseResult, CommandResult, Ending, SuiteResult
from sandbox.toolchains import Recipe, toolchain_for

if TYPE_CHECKING:
    from sandbox.workspace import FileEdit, Snapshot

_MB = 1024 * 1024


@dataclass(frozen=True)
class Reader:
    recipe: Recipe
    executor: Executor
    base_tree: str

    def suite(
        self, snapshot: "Snapshot", selectors: Sequence[str], environment: Environment | None, done: Execution
    ) -> SuiteResult:
        recipe, redactor = self.recipe, self.executor.redactor
        if done.reached(scripts.TEST):
            report = read_report(recipe, done.report, done.exit_code, redactor, done.tap)
        else:
            report = Report({}, problem="The tests did not start.", per_test=recipe.per_test)
        notes = list(report.notes)
        if note := recipe.details.get("note"):
            notes.append(note)
        if done.ending is Ending.BUILD_FAILED:
            notes.append("The project could not be built from this tree, so no test ran.")
        if selectors and not recipe.takes_selectors:
            notes.append("This test command takes no selectors, so all of it ran.")
        if environment:
            notes += environment.notes
        if environment and environment.generated and snapshot.tree != self.base_tree:
            notes.append(
                "The install command ran on the base, so files that it made may be out of date for this "
                f"tree, such as {', '.join(environment.generated)}."
            )
        memory = done.number("peak_memory")
        return SuiteResult(
            tree=snapshot.tree,
            command=clean(toolchain_for(recipe).describe_test(recipe, selectors), redactor, 2000),
            ending=done.ending,
            exit_code=done.exit_code,
            seconds=done.seconds,
            output=done.output,
            cases=self._from_root(report.cases),
            per_test=report.per_test,
            report_problem=report.problem,
            withheld=tuple(snapshot.withheld),
            driver=self.executor.driver.name,
            image=self.executor.image.name,
            notes=self._notes(done, notes),
            peak_memory_mb=memory and -(-memory // _MB),
            peak_pids=done.number("peak_pids"),
        )

    def command(
        self, done: Execution, edits: Sequence["FileEdit"] = (), notes: Sequence[str] = ()
    ) -> CommandResult:
        return CommandResult(
            done.ending, done.exit_code, done.seconds, done.output, tuple(edits), self._notes(done, notes)
        )

    def not_installed(self, error: InstallError) -> Execution:
        """A tree whose own dependencies do not install is a tree that does not build."""
        text = f"{error.output.rstrip()}\n{error}\n".lstrip()
        output = clean(text, self.executor.redactor, self.recipe.limits.output_bytes)
        return Execution(Ending.BUILD_FAILED, 1, 0.0, output, {}, b"")

    def _notes(self, done: Execution, notes: Sequence[str]) -> tuple[str, ...]:
        limit = describe_limit(done.ending, self.recipe.limits)
        every = (*self.executor.driver.notes, *([f"The run reached {limit}."] if limit else []), *notes)
        return tuple(clean(note, self.executor.redactor, 1000) for note in every)

    def _from_root(self, cases: dict[str, CaseResult]) -> dict[str, CaseResult]:
        """So that two projects of one repository never share a test id."""
        if not (folder := self.recipe.folder):
            return cases
        joint = "/" if self.recipe.per_test else ": "
        return {
            folder if test == "." else f"{folder}{joint}{test}": case.model_copy(
                update={"file": case.file and posixpath.normpath(f"{folder}/{case.file}")}
            )
            for test, case in cases.items()
        }
