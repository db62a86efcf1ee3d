import re
from fnmatch import fnmatchcase
from typing import Self

from pydantic import Field, field_validator, model_validator

from policy import UserError
from runs.repos.automation.name_patterns import PLACEHOLDER, check_placeholders, filled
from runs.repos.automation.section import Line, Section
from sandbox.workspace import check_branch_name

AUTHOR_NAME = "ForgeAI"
AUTHOR_EMAIL = "noreply@forgeai.invalid"
BRANCH_PATTERN = "forgeai/{run}-{slug}-{key}"
BRANCH_EXAMPLE = {"run": "7", "issue": "12", "slug": "fix-the-login", "role": "implementer", "key": "3fa9"}
TITLE_PLACEHOLDERS = ("title", "issue", "run", "role")
# Leaves room for the longest values.
LONGEST_PATTERN = 100


class Conventions(Section):
    name = "conventions"
    heading = "Conventions"
    about = "How commits, branches and pull requests look. A revision that is waiting stays as it is."
    needs_forge = False

    author_name: Line = Field(default=AUTHOR_NAME, title="Commit author's name")
    author_email: Line = Field(default=AUTHOR_EMAIL, title="Commit author's email")
    sign_off: bool = Field(default=False, title="Add a Signed-off-by trailer")
    sign: bool = Field(
        default=False,
        title="Sign commits",
        description="With the SSH key in the worker's FORGEAI_SIGNING_KEY. Without it, a run pauses.",
    )
    branch_pattern: Line = Field(
        default=BRANCH_PATTERN,
        max_length=LONGEST_PATTERN,
        title="Branch name",
        description="Needs {run}. May hold {issue}, {slug}, {role} and {key}, four random characters.",
    )
    title_pattern: Line = Field(
        default="{title}",
        max_length=LONGEST_PATTERN,
        title="Title of commit and pull request",
        description="Needs {title}. May hold {issue}, {run} and {role}, as in feat: {title} (#{issue}).",
    )
    protected_branches: tuple[Line, ...] = Field(
        default=("main", "master"),
        max_length=100,
        title="Protected branches",
        description="ForgeAI never pushes to these. One a line; * stands for any text, as in release/*.",
    )

    def protects(self, branch: str) -> bool:
        """In any case, and `*` crosses slashes: in doubt, a branch is covered."""
        name = branch.removeprefix("refs/heads/").lower()
        return any(fnmatchcase(name, glob.lower()) for glob in self.protected_branches)

    @field_validator("author_name")
    @classmethod
    def check_name(cls, name: str) -> str:
        if not name.isprintable() or re.search("[<>]", name) or not any(map(str.isalnum, name)):
            raise ValueError("Give a name with a letter or a digit, and without < and >")
        return name

    @field_validator("author_email")
    @classmethod
    def check_email(cls, email: str) -> str:
        if not re.fullmatch(r"\w[\w.+\[\]=-]*@[\w.-]*\w", email):
            raise ValueError("Give an address such as bot@example.com")
        return email

    @field_validator("branch_pattern")
    @classmethod
    def check_branch_pattern(cls, pattern: str) -> str:
        check_placeholders(pattern, BRANCH_EXAMPLE, needed="run")
        if not re.fullmatch(r"[A-Za-z0-9_./-]*", PLACEHOLDER.sub("", pattern)):
            raise ValueError("Besides placeholders, use only letters, digits, '-', '_', '.' and '/'")
        if re.search(r"[}.]\{|[0-9]\{run\}|\{run\}[0-9]", pattern):
            raise ValueError("Set placeholders apart with '-', '_' or '/'")
        if pattern.startswith("{slug}"):
            raise ValueError("Put something before {slug}, or a task could choose a name such as release-7")
        try:
            check_branch_name(filled(pattern, BRANCH_EXAMPLE))
        except UserError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return pattern

    @field_validator("title_pattern")
    @classmethod
    def check_title_pattern(cls, pattern: str) -> str:
        check_placeholders(pattern, TITLE_PLACEHOLDERS, needed="title")
        return pattern

    @field_validator("protected_branches")
    @classmethod
    def check_globs(cls, globs: tuple[str, ...]) -> tuple[str, ...]:
        for glob in globs:
            if not glob or re.search(r"[\s~^:\\{}]", glob):
                raise ValueError(f"'{glob}' fits no branch. Give one name a line, such as main or release/*")
        return tuple(glob.removeprefix("refs/heads/") for glob in globs)

    @model_validator(mode="after")
    def check_that_a_branch_is_left(self) -> Self:
        if self.protects(example := filled(self.branch_pattern, BRANCH_EXAMPLE)):
            raise ValueError(f"A run's branch, such as {example}, would be protected. Narrow the list")
        return self
