"""What one run of a project's tests measured."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from sandbox.workspace import FileEdit


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    # The test's file could not be imported or compiled, so the test itself never ran.
    NOT_COLLECTED = "not_collected"


class Ending(StrEnum):
    EXITED = "exited"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    PROCESS_LIMIT = "process_limit"
    DISK_LIMIT = "disk_limit"
    BUILD_FAILED = "build_failed"


class CaseResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    outcome: Outcome
    message: str = ""
    # The repository path that defines the test, where the report tells.
    file: str = ""


class SuiteResult(BaseModel):
    """Every text in it is untrusted, bounded, redacted and free of NUL bytes."""

    model_config = ConfigDict(frozen=True)

    tree: str
    command: str
    ending: Ending
    exit_code: int | None
    seconds: float
    output: str
    # Keyed by an id that the runner takes as a selector, such as `tests/test_a.py::test_b`.
    cases: dict[str, CaseResult]
    # False when the whole command counts as one test, by its exit code.
    per_test: bool
    # Why the report cannot be trusted: missing, unreadable, or at odds with the exit code.
    report_problem: str = ""
    withheld: tuple[str, ...] = ()
    driver: str
    image: str
    # Sentences for the reviewer, such as what was not installed and why.
    notes: tuple[str, ...] = ()
    # The container's highest use, where its kernel tells. Memory includes files, which live in it.
    peak_memory_mb: int | None = None
    peak_pids: int | None = None


@dataclass(frozen=True)
class CommandResult:
    """One shell command in the project's environment. The output is untrusted, bounded and redacted."""

    ending: Ending
    exit_code: int | None
    seconds: float
    output: str
    # Files that it made, changed or deleted. Untrusted: the caller must put each to the policy.
    edits: tuple["FileEdit", ...] = ()
    notes: tuple[str, ...] = ()


class DependencyChange(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    # The installed versions. Empty where it is absent.
    before: str
    after: str


@dataclass(frozen=True)
class DependencyUpdate:
    """What it takes to install a change's own dependencies."""

    # Tracked lock files, brought up to date. Untrusted: the caller must put each to the policy.
    edits: tuple["FileEdit", ...] = ()
    changes: tuple[DependencyChange, ...] = ()
