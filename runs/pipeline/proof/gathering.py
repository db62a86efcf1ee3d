"""Measures a change in fresh containers and puts its evidence together."""

from collections.abc import Sequence

from runs.agent.suite_text import counts, problem_of
from runs.core.evidence import ChangedPathSummary, Evidence, Flag, Purpose, SuiteSummary
from runs.core.states import FlagKind, Verdict
from runs.options import current_options
from runs.pipeline.context import RunContext
from runs.pipeline.measuring import Measurer
from runs.pipeline.proof.comparing import Results, compare, named
from runs.pipeline.proof.edited_tests import EditedTests
from runs.pipeline.proof.verdict import judge
from runs.pipeline.stages.preparing import NO_TESTS, not_fetched
from sandbox import Recipe
from sandbox.results import SuiteResult
from sandbox.toolchains import is_test_config_path, is_test_path
from sandbox.workspace import FileChange, FileEdit, GitStore, TreeEntry

ONE_TEST = "The command's results cannot be read test by test, so it counts as one test, by its exit code."
NOT_SANDBOXED = (
    "The process driver ran this code on the worker itself, with no isolation. None of ForgeAI's promises "
    "hold for this evidence."
)


def gather_evidence(context: RunContext, tree: str) -> Evidence:
    changes = context.store.changes(context.base_tree, tree)
    snapshot = context.store.snapshot(tree, context.policy)
    driver = current_options().sandbox_driver
    flags = secret_flags(context, changes)
    if driver == "process":
        flags.append(Flag(kind=FlagKind.NOT_SANDBOXED, detail=NOT_SANDBOXED))
    if configuration := [change.path for change in changes if is_test_config_path(change.path)]:
        flags.append(Flag(kind=FlagKind.TEST_CONFIG_CHANGED, detail=f"Changed: {named(configuration)}."))
    evidence = Evidence(
        verdict=Verdict.UNVERIFIED,
        explanation=NO_TESTS,
        flags=tuple(flags),
        tree=tree,
        base_commit=context.run.base_commit,
        files=tuple(ChangedPathSummary(path=change.path, status=status_of(change)) for change in changes),
        driver=driver,
        withheld=snapshot.withheld,
        notes=tuple(not_fetched(snapshot)),
    )
    if context.measurer:
        evidence = with_test_results(context, context.measurer, evidence, changes)
    return Evidence.model_validate(context.redactor.redact_value(evidence.model_dump(mode="json")))


def with_test_results(
    context: RunContext, measurer: Measurer, evidence: Evidence, changes: Sequence[FileChange]
) -> Evidence:
    store, base_tree, tree = context.store, context.base_tree, evidence.tree
    trees = trees_to_measure(store, base_tree, tree, changes)
    started = {purpose: measurer.start(trees[purpose], purpose) for purpose in trees}
    measured = {purpose: future.result() for purpose, future in started.items()}
    base, change = measured[Purpose.BASE], measured[Purpose.CHANGE]
    results = Results(
        base=base,
        change=change,
        new_tests_on_base=measured.get(Purpose.NEW_TESTS_ON_BASE, base),
        base_tests_on_change=measured.get(Purpose.BASE_TESTS_ON_CHANGE, change),
    )
    edited = EditedTests(
        store.snapshot(base_tree, context.policy),
        store.snapshot(tree, context.policy),
        tuple(c.path for c in changes if c.old and is_test_path(c.path) and not is_test_config_path(c.path)),
    )
    tests, flags = compare(results, edited.before_and_after)
    verdict, explanation = judge(results, tests)
    recipe = Recipe.model_validate(context.run.recipe)
    return evidence.model_copy(
        update={
            "verdict": verdict,
            "explanation": explanation,
            "flags": (*evidence.flags, *flags),
            "test_command": recipe.test_command,
            "install_command": recipe.install_command,
            "image": change.image,
            "per_test": change.per_test,
            "measurements": tuple(summarise(purpose, result) for purpose, result in measured.items()),
            "tests": tests,
            "notes": (*evidence.notes, *change.notes, *([] if change.per_test else [ONE_TEST])),
        }
    )


def trees_to_measure(
    store: GitStore, base_tree: str, tree: str, changes: Sequence[FileChange]
) -> dict[Purpose, str]:
    trees = {Purpose.BASE: base_tree, Purpose.CHANGE: tree}
    of_tests = [change for change in changes if is_test_path(change.path) or is_test_config_path(change.path)]
    if of_tests:
        trees[Purpose.NEW_TESTS_ON_BASE] = overlay(store, base_tree, {c.path: c.new for c in of_tests})
    if any(change.old or is_test_config_path(change.path) for change in of_tests):
        trees[Purpose.BASE_TESTS_ON_CHANGE] = overlay(store, tree, {c.path: c.old for c in of_tests})
    return trees


def overlay(store: GitStore, tree: str, entries: dict[str, TreeEntry | None]) -> str:
    deletions = [FileEdit(path, "", None) for path, entry in entries.items() if entry is None]
    writes = [FileEdit(path, e.mode, store.read_blob(e.blob)) for path, e in entries.items() if e]
    return store.apply(tree, [*deletions, *writes])


def secret_flags(context: RunContext, changes: Sequence[FileChange]) -> list[Flag]:
    """Looks only at what the change adds: what the base holds is on the remote already."""

    def lines_of(entry: TreeEntry | None) -> list[str]:
        return context.store.read_blob(entry.blob).decode(errors="replace").split("\n") if entry else []

    known = {line for change in changes for line in lines_of(change.old)}
    flags = []
    for change in changes:
        added = "\n".join(line for line in lines_of(change.new) if line not in known)
        if kinds := context.redactor.find(added):
            detail = (
                f"{change.path} gains what looks like a secret ({', '.join(kinds)}). That blocks publishing: "
                "remove it, or use a value that cannot be taken for a real one."
            )
            flags.append(Flag(kind=FlagKind.SECRET, detail=detail))
    return flags


def status_of(change: FileChange) -> str:
    return "added" if change.old is None else "deleted" if change.new is None else "modified"


def summarise(purpose: Purpose, result: SuiteResult) -> SuiteSummary:
    return SuiteSummary(
        purpose=purpose,
        tree=result.tree,
        ending=result.ending,
        exit_code=result.exit_code,
        seconds=round(result.seconds, 2),
        problem=problem_of(result),
        output=result.output,
        **counts(result),
    )
