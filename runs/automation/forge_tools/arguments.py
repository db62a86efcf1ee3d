"""The forge tools as a model sees them. None has an argument that could name a repository."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from runs.agent.tools import Arguments

MAX_TEXT = 10_000

Number = Annotated[int, Field(ge=1, lt=2**31)]
Page = Annotated[int, Field(ge=1, le=10_000)]


class ForgeIssues(Arguments):
    """List or search this repository's issues. With `number`, read one and its comments."""

    number: Number | None = None
    search: str = Field("", max_length=200, description="Words that its title, text or labels must hold.")
    state: Literal["open", "closed", "all"] = "open"
    page: Page = 1


class ForgePulls(Arguments):
    """List pull requests. With `number`, read one. With `path` too, its patch there ("." for all)."""

    number: Number | None = None
    path: str | None = None
    state: Literal["open", "closed", "all"] = "open"
    page: Page = 1


class AtAHead(Arguments):
    branch: str | None = Field(None, max_length=255)
    pull: Number | None = None
    path: str = "."

    @model_validator(mode="after")
    def names_one_head(self) -> Self:
        if bool(self.branch) == bool(self.pull):
            raise ValueError("give either `branch` or `pull`")
        return self


class ForgeFiles(AtAHead):
    """Read a file or list a folder on another branch or pull request."""

    offset: int = Field(1, ge=0, description="The first line.")


class ForgeSearchCode(AtAHead):
    """Like grep_search, on another branch or pull request."""

    pattern: str = Field(min_length=1, max_length=1000)


class ForgeInfo(Arguments):
    """List branches or collaborators, or tell the server's version and your login."""

    about: Literal["branches", "collaborators", "server"]
    page: Page = 1


class ForgePropose(Arguments):
    """Propose a write to the forge, for a person to accept. Only where the task calls for it."""

    kind: Literal["comment", "issue", "label", "reaction"]
    text: str = Field(
        min_length=1, max_length=MAX_TEXT, description="Plain text, or the label's or reaction's name."
    )
    number: Number | None = Field(None, description="The issue or pull request; none for a new issue.")
    title: str = Field("", max_length=200, description="Of a new issue.")
