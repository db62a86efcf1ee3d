"""Compares the measurements test by test."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from runs.agent.suite_text import BROKEN, MESSAGE_CHARS, head_and_tail, problem_of
from runs.core.evidence import CaseNote, Comparison, Flag
from runs.core.states import FlagKind
from runs.pipeline.proof.wording import named
from sandbox.results import CaseResult, Outcome, SuiteResult

MAX_DETAILED = 20
ONLY_IMPORT = "On the base it fails only because its file cannot be imported."

# Given a test's id and file: its text before and after, if the change edits it.
Edited = Callable[[str, str], str | None]


@dataclass(frozen=True)
class Results:
    """Where the change touches no test, the last two are the same measurements as the first two."""

    base: SuiteResult
    change: SuiteResult
    new_tests_on_base: SuiteResult
    base_tests_on_change: SuiteResult


def outcome_in(result: SuiteResult, test_id: str, case: CaseResult) -> Outcome | None:
    """A test whose file could not be imported has no entry of its own: the file has."""
    if test_id in result.cases:
        return result.cases[test_id].outcome
    of_file = result.cases.get(case.file)
    return of_file.outcome if of_file and of_file.outcome != Outcome.PASSED else None


def compare(results: Results, edited: Edited) -> tuple[Comparison, list[Flag]]:
    base, change = results.base, results.change
    failing: dict[str, str] = {}
    already_failing, fixed, added = [], [], []
    for test_id, case in change.cases.items():
        before = outcome_in(base, test_id, case)
        if case.outcome in BROKEN and before in BROKEN:
            already_failing.append(CaseNote(id=test_id))
        elif case.outcome in BROKEN:
            failing[test_id] = case.message
        elif case.outcome == Outcome.PASSED and (note := as_proof(results, test_id, case)):
            fixed.append(note)
        if before is None and case.outcome != Outcome.NOT_COLLECTED and not problem_of(base):
            added.append(CaseNote(id=test_id))

    removed, newly_skipped, expectations = [], [], {}
    replaced = replaced_ids(base, change)
    # A broken report says nothing of which tests are gone; the verdict deals with it as a whole.
    for test_id, case in base.cases.items() if not problem_of(change) else ():
        now = outcome_in(change, test_id, case)
        if now in BROKEN:
            continue
        if now is None and test_id not in replaced:
            removed.append(CaseNote(id=test_id))
        if now == Outcome.SKIPPED and case.outcome != Outcome.SKIPPED:
            newly_skipped.append(CaseNote(id=test_id))
        as_it_was = outcome_in(results.base_tests_on_change, test_id, case)
        if case.outcome == Outcome.PASSED and as_it_was != Outcome.PASSED:
            if texts := edited(test_id, case.file):
                expectations[test_id] = texts
            else:
                failing[test_id] = why_no_longer_passing(results.base_tests_on_change, test_id, as_it_was)

    comparison = Comparison(
        fixed=tuple(fixed),
        newly_failing=tuple(
            CaseNote(id=test_id, detail=head_and_tail(message, MESSAGE_CHARS) if place < MAX_DETAILED else "")
            for place, (test_id, message) in enumerate(failing.items())
        ),
        already_failing=tuple(already_failing),
        added=tuple(added),
        removed=tuple(removed),
        newly_skipped=tuple(newly_skipped),
    )
    return comparison, [*expectation_flags(expectations), *weakening_flags(comparison)]


def as_proof(results: Results, test_id: str, case: CaseResult) -> CaseNote | None:
    if problem_of(results.new_tests_on_base):
        return None
    match outcome_in(results.new_tests_on_base, test_id, case):
        case Outcome.FAILED:
            return CaseNote(id=test_id)
        case Outcome.NOT_COLLECTED if outcome_in(results.base, test_id, case) != Outcome.PASSED:
            # An old test that shares a file with a new import shows nothing.
            return CaseNote(id=test_id, detail=ONLY_IMPORT)
    return None


def replaced_ids(base: SuiteResult, change: SuiteResult) -> set[str]:
    """Ids that may go while their tests stay: the file imports again, or the parameters have new values."""
    files = {case.file for case in change.cases.values()}
    before, after = (Counter(test_id.partition("[")[0] for test_id in each.cases) for each in (base, change))
    return {
        test_id
        for test_id in base.cases
        if test_id in files or after[function := test_id.partition("[")[0]] >= before[function]
    }


def why_no_longer_passing(result: SuiteResult, test_id: str, outcome: Outcome | None) -> str:
    fate = {None: "is missing", Outcome.SKIPPED: "is skipped"}.get(outcome, "fails")
    message = result.cases[test_id].message if test_id in result.cases else problem_of(result)
    return (
        f"It passed on the base, and {fate} when the base's own tests run on the change.\n{message}".strip()
    )


def expectation_flags(expectations: dict[str, str]) -> list[Flag]:
    tests_by_text: dict[str, list[str]] = {}
    for test_id, texts in expectations.items():
        tests_by_text.setdefault(texts, []).append(test_id)
    details = [
        f"{named(ids)} passed on the base, no longer passes as it was, and was edited.\n\n{texts}"
        for texts, ids in tests_by_text.items()
    ]
    if len(details) > MAX_DETAILED:
        details[MAX_DETAILED:] = [f"{len(details) - MAX_DETAILED} more tests were edited in the same way."]
    return [Flag(kind=FlagKind.EXPECTATION_CHANGED, detail=detail) for detail in details]


def weakening_flags(comparison: Comparison) -> list[Flag]:
    return [
        Flag(kind=FlagKind.TESTS_WEAKENED, detail=f"{words}: {named([case.id for case in cases])}.")
        for words, cases in (("Removed", comparison.removed), ("Newly skipped", comparison.newly_skipped))
        if cases
    ]
