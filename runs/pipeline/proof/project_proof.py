"""Measures one project of a change, and judges it."""

from dataclasses import dataclass, replace

from policy import UserError
from runs.agent.suite_text import counts, problem_of
from runs.core.evidence import CheckSummary, Comparison, Flag, Purpose, SuiteSummary, titled
from runs.core.states import Verdict
from runs.pipeline.measuring import REUSED_BASELINE, Measurer
from runs.pipeline.proof.comparing import Results, compare
from runs.pipeline.proof.expectations import edited_expectations
from runs.pipeline.proof.trees import Trees
from runs.pipeline.proof.verdict import judge
from runs.pipeline.proof.wording import NO_TESTS
from sandbox.results import SuiteResult


@dataclass(frozen=True)
class ProjectProof:
    verdict: Verdict
    explanation: str
    tests: Comparison = Comparison()  # noqa: RUF009 (it is frozen)
    flags: tuple[Flag, ...] = ()
    measurements: tuple[SuiteSummary, ...] = ()
    checks: tuple[CheckSummary, ...] = ()
    notes: tuple[str, ...] = ()
    image: str = ""
    per_test: bool = True


def prove_project(measurer: Measurer, trees: Trees) -> ProjectProof:
    project, tree = measurer.project, trees.by_purpose[Purpose.CHANGE]
    lint = measurer.start_lint(tree) if project.recipe.lint_command else None
    try:
        proof = (
            prove_by_tests(measurer, trees)
            if project.has_tests
            else ProjectProof(Verdict.UNVERIFIED, NO_TESTS)
        )
        linted = lint.result() if lint else None
    except UserError as error:
        # In a monorepo a project is installed only now, and the work done must not be lost to that.
        notes = (titled(project.name, str(error)),)
        return ProjectProof(Verdict.UNVERIFIED, "The project could not be installed or run.", notes=notes)
    if linted is None:
        return proof

    check = CheckSummary(
        project=project.name,
        name="lint",
        command=project.recipe.lint_command,
        passed=linted.exit_code == 0,
        seconds=round(linted.seconds, 2),
        output=linted.output,
    )
    if not check.passed and proof.verdict != Verdict.FAILING:
        proof = replace(proof, verdict=Verdict.FAILING, explanation="The lint command fails on the change.")
    return replace(proof, checks=(check,))


def prove_by_tests(measurer: Measurer, trees: Trees) -> ProjectProof:
    name = measurer.project.name
    started = {
        purpose: measurer.start(tree, purpose, dependencies_of=trees.dependencies_for(purpose))
        for purpose, tree in trees.by_purpose.items()
    }
    measured = {purpose: future.result() for purpose, future in started.items()}
    base, change = measured[Purpose.BASE], measured[Purpose.CHANGE]
    results = Results(
        base=base,
        change=change,
        new_tests_on_base=measured.get(Purpose.NEW_TESTS_ON_BASE, base),
        base_tests_on_change=measured.get(Purpose.BASE_TESTS_ON_CHANGE, change),
    )
    expectations, further = edited_expectations(measurer, trees, results)
    if further:
        measured[Purpose.EDITED_TESTS_ON_CHANGE] = further
    tests, flags = compare(results, expectations)
    verdict, explanation = judge(results, tests)
    reused = [note for note in base.notes if note.startswith(REUSED_BASELINE)]
    return ProjectProof(
        verdict,
        explanation,
        tests,
        tuple(flags),
        tuple(summarise(name, purpose, result) for purpose, result in measured.items()),
        notes=tuple(titled(name, note) for note in (*change.notes, *reused)),
        image=change.image,
        per_test=change.per_test,
    )


def summarise(project: str, purpose: Purpose, result: SuiteResult) -> SuiteSummary:
    return SuiteSummary(
        project=project,
        purpose=purpose,
        tree=result.tree,
        ending=result.ending,
        exit_code=result.exit_code,
        seconds=round(result.seconds, 2),
        problem=problem_of(result),
        output=result.output,
        **counts(result),
    )
