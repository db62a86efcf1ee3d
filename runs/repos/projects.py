"""A repository's projects: the main one, and in a monorepo those that path patterns map to."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self

from pathspec import GitIgnoreSpec
from pydantic import Field, StringConstraints, model_validator

from sandbox import ProjectSettings

MAX_SUB_PROJECTS = 50

Pattern = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class SubProject(ProjectSettings):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]
    # As in .gitignore. A change to any of these, or within `folder`, runs this project.
    paths: tuple[Pattern, ...] = Field(default=(), max_length=50)

    @model_validator(mode="after")
    def check_paths(self) -> Self:
        if not self.paths and not self.folder:
            raise ValueError("give a folder or path patterns, or no change would ever run it")
        GitIgnoreSpec.from_lines(self.paths)
        return self


def covered(paths: Iterable[str], *, folder: str, patterns: Sequence[str]) -> set[str]:
    spec = GitIgnoreSpec.from_lines(patterns)
    return {
        path for path in paths if (folder and f"{path}/".startswith(f"{folder}/")) or spec.match_file(path)
    }
