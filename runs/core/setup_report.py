"""What "Check set-up" found: the stored form, which is also the API's answer."""

from pydantic import computed_field

from runs.core.evidence import CaseNote, Value
from sandbox import Limits


class SkipGroup(Value):
    reason: str
    count: int
    examples: tuple[str, ...]


class ProjectReport(Value):
    # Empty for the main project.
    name: str
    works: bool
    # What to fix, the most important first.
    advice: tuple[str, ...]
    toolchain: str = ""
    image: str = ""
    install_command: str = ""
    test_command: str = ""
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    seconds: float = 0
    peak_memory_mb: int | None = None
    peak_pids: int | None = None
    failures: tuple[CaseNote, ...] = ()
    skips: tuple[SkipGroup, ...] = ()
    proposed_limits: Limits | None = None
    notes: tuple[str, ...] = ()
    output: str = ""


class SetupReport(Value):
    base_commit: str
    projects: tuple[ProjectReport, ...]
    withheld: tuple[str, ...]
    notes: tuple[str, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def works(self) -> bool:
        return all(project.works for project in self.projects)
