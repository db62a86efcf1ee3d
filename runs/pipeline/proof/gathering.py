"""Puts a change's evidence together from the projects that it touches."""

from collections.abc import Sequence

from runs.core.evidence import ChangedPathSummary, Comparison, Evidence, Flag, titled
from runs.core.states import FlagKind, Verdict
from runs.options import current_options
from runs.pipeline.context import RunContext
from runs.pipeline.projects import reach_of
from runs.pipeline.proof.project_proof import ProjectProof, prove_project
from runs.pipeline.proof.trees import trees_to_measure
from runs.pipeline.proof.wording import named, not_fetched
from sandbox.workspace import FileChange, TreeEntry

NOT_SANDBOXED = (
    "The process driver ran this code on the worker itself, with no isolation. None of ForgeAI's promises "
    "hold for this evidence."
)
NO_PROJECT = "The change touches no project, so no test ran."


def gather_evidence(context: RunContext, tree: str, known_flags: Sequence[Flag] = ()) -> Evidence:
    changes = context.store.changes(context.base_tree, tree)
    reach = reach_of([change.path for change in changes], context.projects)
    recipes = [project.recipe for project in reach.touched]
    trees = trees_to_measure(context.store, context.base_tree, tree, changes, recipes)
    proofs = {project.name: prove_project(context.measurer(project), trees) for project in reach.touched}
    verdict, explanation = overall_verdict(proofs)

    driver = current_options().sandbox_driver
    flags = [*secret_flags(context, changes), *known_flags]
    if driver == "process":
        flags.append(Flag(kind=FlagKind.NOT_SANDBOXED, detail=NOT_SANDBOXED))
    if trees.configuration:
        flags.append(
            Flag(kind=FlagKind.TEST_CONFIG_CHANGED, detail=f"Changed: {named(trees.configuration)}.")
        )
    snapshot = context.store.snapshot(tree, context.policy)
    notes = not_fetched(snapshot)
    not_run = tuple(project.title for project in reach.untouched)
    if not_run:
        notes.append(f"Not run, since the change does not touch them: {', '.join(not_run)}.")
    if reach.uncovered:
        notes.append(f"No project covers {named(reach.uncovered)}, so no test ran for that.")

    tested = [project for project in reach.touched if project.has_tests]
    evidence = Evidence(
        verdict=verdict,
        explanation=explanation,
        flags=(*flags, *(flag for proof in proofs.values() for flag in proof.flags)),
        tree=tree,
        base_commit=context.run.base_commit,
        files=tuple(ChangedPathSummary(path=change.path, status=status_of(change)) for change in changes),
        test_command="\n".join(titled(project.name, project.recipe.test_command) for project in tested),
        install_command="\n".join(titled(project.name, project.recipe.install_command) for project in tested),
        driver=driver,
        image=", ".join(sorted({proof.image for proof in proofs.values()} - {""})),
        per_test=all(proof.per_test for proof in proofs.values()),
        measurements=tuple(suite for proof in proofs.values() for suite in proof.measurements),
        checks=tuple(check for proof in proofs.values() for check in proof.checks),
        tests=all_tests(proofs),
        projects_not_run=not_run,
        withheld=snapshot.withheld,
        notes=(*notes, *(note for proof in proofs.values() for note in proof.notes)),
    )
    return Evidence.model_validate(context.redactor.redact_value(evidence.model_dump(mode="json")))


def overall_verdict(proofs: dict[str, ProjectProof]) -> tuple[Verdict, str]:
    """The first verdict that any project has, in the order in which verdicts apply."""
    if not proofs:
        return Verdict.UNVERIFIED, NO_PROJECT
    name, proof = min(proofs.items(), key=lambda item: list(Verdict).index(item[1].verdict))
    return proof.verdict, titled(name, proof.explanation)


def all_tests(proofs: dict[str, ProjectProof]) -> Comparison:
    lists = {
        field: tuple(
            case.model_copy(update={"id": case.id if names_project(case.id, name) else titled(name, case.id)})
            for name, proof in proofs.items()
            for case in getattr(proof.tests, field)
        )
        for field in Comparison.model_fields
    }
    return Comparison(**lists)


def names_project(test_id: str, name: str) -> bool:
    """An id starts with its project's folder, which often has the project's name."""
    return test_id.startswith((f"{name}/", f"{name}: "))


def secret_flags(context: RunContext, changes: Sequence[FileChange]) -> list[Flag]:
    """Looks only at what the change adds: what the base holds is on the remote already."""

    def text_of(entry: TreeEntry | None) -> str:
        return context.store.read_blob(entry.blob).decode(errors="replace") if entry else ""

    known = "\n".join(text_of(change.old) for change in changes)
    flags = []
    for change in changes:
        if kinds := context.redactor.find(text_of(change.new), unless_in=known):
            detail = (
                f"{change.path} gains what looks like a secret ({', '.join(kinds)}). That blocks publishing: "
                "remove it, or use a value that cannot be taken for a real one."
            )
            flags.append(Flag(kind=FlagKind.SECRET, detail=detail))
    return flags


def status_of(change: FileChange) -> str:
    return "added" if change.old is None else "deleted" if change.new is None else "modified"
