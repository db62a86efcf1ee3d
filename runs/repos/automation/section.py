"""One page of a repository's settings for work with its forge."""

from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, ConfigDict, StringConstraints

from runs.repos.models import Repository

Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
]
# The console gives it a box of several lines.
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000, pattern=r"^[^\x00]*$")]


class Group(BaseModel):
    """The console's form is made from the fields: `title` is the label, and `description` the hint."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Section(Group):
    # Its key in `Repository.automation`, and its name in addresses.
    name: ClassVar[str]
    heading: ClassVar[str]
    about: ClassVar[str]
    # False for what also holds for a local repository or a plain git remote.
    needs_forge: ClassVar[bool] = True

    @classmethod
    def of(cls, repository: Repository) -> Self:
        return cls.model_validate(repository.automation.get(cls.name, {}))
