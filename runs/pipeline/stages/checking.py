"""Check set-up: installs and tests every project with no model, and says what to fix."""

import math
from collections import defaultdict

from policy import UserError
from runs.agent.suite_text import MAX_NAMED, broken_ids, counts, problem_of
from runs.core.evidence import CaseNote
from runs.core.setup_report import ProjectReport, SetupReport, SkipGroup
from runs.core.states import State
from runs.pipeline.context import RunContext
from runs.pipeline.projects import PlannedProject
from runs.pipeline.proof.waivers import DECLARED
from runs.pipeline.proof.wording import NO_TESTS, not_fetched
from sandbox import InstallError, Limits
from sandbox.errors import IndexUnavailableError
from sandbox.results import Ending, Outcome, SuiteResult

# Evidence runs side by side with other containers, and suites grow.
HEADROOM = 4
LIMIT_REACHED = {
    Ending.TIME_LIMIT: "seconds",
    Ending.MEMORY_LIMIT: "memory_mb",
    Ending.PROCESS_LIMIT: "pids",
    Ending.DISK_LIMIT: "disk_mb",
}
# Words in a failure, and what they suggest.
SYMPTOMS = (
    (
        ("No module named", "Cannot find module", "command not found", ": not found"),
        "Something that the tests need is not installed. Add it to the test dependencies, or set an "
        "install command or an image that has it.",
    ),
    (
        ("5432", "6379", "psycopg", "redis.exceptions"),
        "Tests seem to need PostgreSQL or Redis. Add it as a service.",
    ),
    (
        (
            "name resolution",
            "Name or service not known",
            "Network is unreachable",
            "EAI_AGAIN",
            "no such host",
        ),
        "Some tests need a network, which tests never have. Leave them out in the test command.",
    ),
)


def check_setup(context: RunContext) -> None:
    report = SetupReport(
        base_commit=context.run.base_commit,
        projects=tuple(check_project(context, project) for project in context.projects),
        withheld=context.base.withheld,
        notes=tuple(not_fetched(context.base)),
    )
    faults = [project.advice[0] for project in report.projects if not project.works]
    context.advance(
        State.COMPLETED,
        reason=f"The set-up needs work. {faults[0]}" if faults else "The set-up works.",
        setup_report=context.redactor.redact_value(report.model_dump(mode="json")),
    )


def check_project(context: RunContext, project: PlannedProject) -> ProjectReport:
    if project.declared_no_tests:
        return check_without_tests(context, project)
    if not project.has_tests:
        return ProjectReport(name=project.name, works=False, advice=(NO_TESTS,))
    recipe, measurer = project.recipe, context.measurer(project)
    report = ProjectReport(
        name=project.name,
        works=False,
        advice=(),
        toolchain=recipe.toolchain,
        install_command=recipe.install_command,
        test_command=recipe.test_command,
    )
    try:
        measurer.install()
        result = measurer.baseline().result()
        lint = measurer.start_lint(context.base_tree).result() if recipe.lint_command else None
    except (UserError, IndexUnavailableError) as error:
        # A mirror that never answers is a fault of the set-up, and somebody is waiting to hear of it.
        output = error.output if isinstance(error, InstallError | IndexUnavailableError) else ""
        return report.model_copy(update={"advice": (str(error),), "output": output})

    faults = faults_of(result, context.base.withheld)
    if lint and lint.exit_code != 0:
        faults.append("The lint command fails on the base, so every change would be `failing`. Correct it.")
    hints = ["Some tests skip. Read their reasons: an extra or a service may be missing."]
    findings = {
        "works": not faults,
        "advice": (*faults, *(hints if counts(result)["skipped"] else [])),
        "image": result.image,
        "seconds": round(result.seconds, 1),
        "peak_memory_mb": result.peak_memory_mb,
        "peak_pids": result.peak_pids,
        "failures": tuple(
            CaseNote(id=test_id, detail=result.cases[test_id].message)
            for test_id in broken_ids(result)[:MAX_NAMED]
        ),
        "skips": skip_groups(result),
        "proposed_limits": proposed_limits(result, recipe.limits),
        "notes": result.notes,
        "output": result.output + (f"\nLint:\n{lint.output}" if lint else ""),
    }
    return report.model_copy(update=findings | counts(result))


def check_without_tests(context: RunContext, project: PlannedProject) -> ProjectReport:
    commands = {"build": project.recipe.build_command, "lint": project.recipe.lint_command}
    for name, command in commands.items():
        if not command:
            continue
        try:
            result = context.measurer(project).start_check(context.base_tree, name.title(), command).result()
        except UserError as error:
            return ProjectReport(name=project.name, works=False, advice=(str(error),))
        if result.exit_code != 0:
            fault = f"The {name} command fails on the base, so every change would be `failing`. Correct it."
            return ProjectReport(name=project.name, works=False, advice=(fault,), output=result.output)
    return ProjectReport(name=project.name, works=True, advice=(DECLARED,))


def faults_of(result: SuiteResult, withheld: tuple[str, ...]) -> list[str]:
    if result.ending in LIMIT_REACHED:
        return [f"{problem_of(result)} Raise that limit, as proposed, and check again."]
    tally = counts(result)
    if problem_of(result):
        general = f"{problem_of(result)} Read the output, then correct the commands or the image."
    elif tally["failed"]:
        general = (
            f"Tests that fail on the base: {tally['failed']}. They cannot show whether a change breaks them."
        )
    elif not tally["passed"]:
        general = "No test passed, so every change would be unverified. Set a test command."
    else:
        return []

    said = "\n".join([result.output, *(result.cases[test_id].message for test_id in broken_ids(result))])
    causes = [remedy for words, remedy in SYMPTOMS if any(word in said for word in words)]
    if needed := [path for path in withheld if path.rpartition("/")[2] in said]:
        causes.insert(
            0,
            f"Failing tests mention {', '.join(needed[:10])}, which the policy withholds. "
            "If they hold no real secret, mark them as test fixtures.",
        )
    return [*causes, general]


def skip_groups(result: SuiteResult) -> tuple[SkipGroup, ...]:
    by_reason = defaultdict(list)
    for test_id, case in result.cases.items():
        if case.outcome == Outcome.SKIPPED:
            by_reason[case.message.strip()[:300] or "No reason given."].append(test_id)
    commonest = sorted(by_reason.items(), key=lambda group: -len(group[1]))[:MAX_NAMED]
    return tuple(
        SkipGroup(reason=reason, count=len(ids), examples=tuple(ids[:5])) for reason, ids in commonest
    )


def proposed_limits(result: SuiteResult, current: Limits) -> Limits | None:
    """Twice the limit that was reached, or else what the run used with room to spare."""
    if limit := LIMIT_REACHED.get(result.ending):
        return within_bounds(current, {limit: 2 * getattr(current, limit)})
    if problem_of(result):
        return None
    used = {
        "seconds": (result.seconds, 60),
        "memory_mb": (result.peak_memory_mb, 512),
        "pids": (result.peak_pids, 128),
    }
    # What was enough is never raised, but for time, which depends on what else the machine does.
    roomy = {
        name: math.ceil(HEADROOM * amount / step) * step for name, (amount, step) in used.items() if amount
    }
    tighter = {name: min(value, getattr(current, name)) for name, value in roomy.items() if name != "seconds"}
    return within_bounds(current, roomy | tighter)


def within_bounds(current: Limits, changes: dict[str, int]) -> Limits | None:
    try:
        return Limits.model_validate(current.model_dump() | changes)
    except ValueError:
        return None
